"""A marina's tools, and a plain agent loop that uses them."""

import json
import os

URL = os.environ.get("MODEL_SERVER", "")
INSTRUCTIONS = "You work at a marina."
ASK = "Book a berth for the Petrel."


def find_berth(boat: str) -> dict:
    """Find a free berth.

    Args:
        boat: The boat's name.
    """
    return {"berth_id": "BR-20417", "free": True}


def book_berth(berth_id: str) -> dict:
    """Book a berth.

    Args:
        berth_id: The berth.
    """
    if berth_id == "BR-0":
        raise LookupError("no such pontoon")
    return {"error": "The booking service is unavailable right now."}


TOOLS = {"find_berth": find_berth, "book_berth": book_berth}
SCHEMA = {"type": "object", "properties": {}}


def post(body):
    import httpx

    return httpx.post(f"{URL}/v1/chat/completions", json=body).json()


def request(messages, tools):
    offered = [{"type": "function", "function": {"name": name}} for name in tools]
    return {"model": "small", "messages": messages, "tools": offered}


def take(response, messages, tools):
    """Add a reply and the results of its calls. Return its words, if it asks for none."""
    messages.append(reply := response["choices"][0]["message"])
    for call in reply.get("tool_calls") or ():
        result = tools[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
        text = result if isinstance(result, str) else json.dumps(result)
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
    return reply["content"]


def converse(ask=ASK, tools=TOOLS, send=post, messages=None):
    messages = [] if messages is None else messages
    messages.append({"role": "user", "content": ask})
    while not (answer := take(send(request(messages, tools)), messages, tools)):
        pass
    return answer
