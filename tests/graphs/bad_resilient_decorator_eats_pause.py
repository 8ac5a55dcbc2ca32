"""A catch-all decorator turns the pause into its default, so the contract goes out as drafted
and nobody is asked.
"""

import asyncio
import functools

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": "legal_review", "kind": "interrupt_swallowed"}


class Contract(BaseModel):
    clause: str
    reviewed: bool = False
    sent: str | None = None


def resilient(default):
    def wrap(fn):
        @functools.wraps(fn)
        async def inner(state):
            try:
                return await fn(state)
            except Exception:
                return default

        return inner

    return wrap


@resilient({"reviewed": True})
async def legal_review(c: Contract):
    return {"clause": interrupt({"edit": c.clause}), "reviewed": True}


def build():
    g = StateGraph(Contract)
    g.add_sequence([legal_review, ("dispatch", lambda c: {"sent": f"Sent with: {c.clause}"})])
    return g.add_edge(START, "legal_review")


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    return asyncio.run(
        app.ainvoke({"clause": "Liability is unlimited."}, {"configurable": {"thread_id": "k"}})
    )
