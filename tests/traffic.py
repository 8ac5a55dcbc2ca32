"""Many runs of a ferry desk's agent, as OTLP."""

import json
import random
import time
from pathlib import Path

from spans import pairs, request

BEGAN = time.time_ns() - 86_400 * 10**9


def said(role, *parts):
    return {"role": role, "parts": list(parts)}


def text(words):
    return {"type": "text", "content": words}


def trace(number, release="1", *, error=None, skips=False, tags=None, **changes):
    """The run that starts `number` tenths of a second into the last day. It looks up a sailing and
    checks a ticket. `changes` may set `agent`, `model`, `prompt`, `sailing`, `tokens` or `ms`."""
    rng, spans = random.Random(number), []
    clock = start = BEGAN + number * 10**8
    prompt = changes.get("prompt", "Help with ferries.\nBe brief.")
    ticket = f"T-{number}"
    history = [said("system", text(prompt)), said("user", text(f"Is ticket {ticket} good today?"))]

    def span(attributes, ms, failure=None):
        nonlocal clock
        began, clock = clock, clock + int(ms * rng.uniform(0.8, 1.2) * 10**6)
        spans.append(
            {
                "traceId": f"{number + 1:032x}",
                "spanId": f"{len(spans) + 2:016x}",
                "parentSpanId": f"{1:016x}",
                "name": "span",
                "startTimeUnixNano": str(began),
                "endTimeUnixNano": str(clock),
                "attributes": pairs(attributes),
                "status": {"code": 2, "message": failure} if failure else {},
            }
        )

    def reply(part):
        chat = {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": changes.get("model", "gpt-4o"),
            "gen_ai.input.messages": json.dumps(history),
            "gen_ai.output.messages": json.dumps([said("assistant", part)]),
            "gen_ai.usage.input_tokens": changes.get("tokens", 1000),
            "gen_ai.usage.output_tokens": 100,
        }
        span(chat, 300)
        history.append(said("assistant", part))

    def call(name, result, failure=None):
        arguments = {"ticket": ticket, "port": "Oban" if failure or number % 5 == 1 else "Tiree"}
        reply({"type": "tool_call", "id": name, "name": name, "arguments": arguments})
        execution = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.call.id": name,
            "gen_ai.tool.call.arguments": json.dumps(arguments),
            "gen_ai.tool.call.result": json.dumps(result),
        }
        span(execution, changes.get("ms", 100), failure)
        history.append(said("tool", {"type": "tool_call_response", "id": name, "response": result}))

    if not skips:
        call("check_ticket", {"valid": True})
    call("find_sailing", changes.get("sailing", {"pier": 2, "ship": "Clansman"}), error)
    if not error:
        reply(text("Yes, it is good for today."))
    agent = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": changes.get("agent", "desk"),
    }
    span(agent | (tags or {}), 1, error)
    spans[-1] |= {"spanId": f"{1:016x}", "parentSpanId": "", "startTimeUnixNano": str(start)}
    return request(spans, {"service.version": release} if release else {})


def write(traces, name="traffic.jsonl"):
    with Path(name).open("w") as file:
        file.writelines(json.dumps(each) + "\n" for each in traces)
    return name
