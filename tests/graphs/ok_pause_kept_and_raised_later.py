"""A helper catches every exception so that it can close its span, then raises it outside the
handler; the pause reaches the caller.
"""

import asyncio
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "interrupt_swallowed"}

SPANS = {}


class Post(TypedDict, total=False):
    text: str
    headline: str


async def traced(name, work):
    caught = value = None
    try:
        value = await work()
    except Exception as exc:
        caught = exc
    SPANS[name] = "closed"
    if caught is not None:
        raise caught
    return value


async def pick_headline(p: Post):
    async def ask():
        return interrupt({"needs_headline": p["text"]})

    return {"headline": await traced("headline", ask)}


def build():
    return StateGraph(Post).add_node(pick_headline).add_edge(START, "pick_headline")


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    async def main():
        cfg = {"configurable": {"thread_id": "desk"}}
        paused = await app.ainvoke({"text": "The bridge reopens in June."}, cfg)
        return paused, await app.ainvoke(Command(resume="Bridge back by summer"), cfg)

    return asyncio.run(main())
