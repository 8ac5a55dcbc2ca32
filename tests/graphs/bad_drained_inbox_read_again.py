"""After the resume the node reads the already drained inbox again and writes the empty result
over the saved invoices, so nothing is paid.
"""

import asyncio
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": True, "root_cause": "approve_batch", "kind": "overwritten_after_resume"}


class Inbox:
    def __init__(self):
        self.waiting = [{"no": "A1", "due": 120}, {"no": "A2", "due": 75}]

    async def drain(self):
        taken, self.waiting = self.waiting, []
        return taken


INBOX = Inbox()


class Payments(TypedDict, total=False):
    week: int
    invoices: list[dict]
    approver: str
    paid: str


async def load(p: Payments):
    return {"invoices": await INBOX.drain()}


async def approve_batch(p: Payments):
    approver = interrupt({"approve": p["invoices"]})
    return {"approver": approver, "invoices": await INBOX.drain()}  # pick up late arrivals


async def pay(p: Payments):
    return {"paid": f"Week {p['week']} settled for {sum(i['due'] for i in p['invoices'])}"}


def build():
    return StateGraph(Payments).add_sequence([load, approve_batch, pay]).add_edge(START, "load")


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    async def main():
        cfg = {"configurable": {"thread_id": "ap"}}
        await app.ainvoke({"week": 14}, cfg)
        return await app.ainvoke(Command(resume="Dana"), cfg)

    return asyncio.run(main())
