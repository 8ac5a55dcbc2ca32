"""QueueEmpty ends the loop that drains a queue, after every item has been read."""

import asyncio
from typing import TypedDict

from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class Inbox(TypedDict, total=False):
    incoming: list[str]
    batch: list[str]
    digest: str


async def drain(state: Inbox):
    pending = asyncio.Queue()
    for item in state["incoming"]:
        pending.put_nowait(item)
    batch = []
    try:
        while True:
            batch.append(pending.get_nowait().capitalize())
    except asyncio.QueueEmpty:
        pass
    return {"batch": batch}


async def compose(state: Inbox):
    return {"digest": "; ".join(state["batch"])}


def build():
    workflow = StateGraph(Inbox)
    workflow.add_node("drain", drain)
    workflow.add_node("compose", compose)
    workflow.add_edge(START, "drain")
    workflow.add_edge("drain", "compose")
    workflow.add_edge("compose", END)
    return workflow


def run(app):
    return asyncio.run(app.ainvoke({"incoming": ["door opened", "lights on", "heating set to 20"]}))
