"""The node waits briefly for a cancellation; the timeout means none came, so the job rightly
goes ahead.
"""

import asyncio

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class Print(BaseModel):
    document: str
    cancelled: bool | None = None
    note: str = ""


async def undo_window(state: Print):
    undo = asyncio.Event()
    try:
        await asyncio.wait_for(undo.wait(), timeout=0.01)
    except TimeoutError:
        return {"cancelled": False}
    return {"cancelled": True}


async def spool(state: Print):
    return {"note": "Withdrawn." if state.cancelled else f"Printing {state.document}."}


def build():
    workflow = StateGraph(Print)
    workflow.add_node("undo_window", undo_window)
    workflow.add_node("spool", spool)
    workflow.add_edge(START, "undo_window")
    workflow.add_edge("undo_window", "spool")
    workflow.add_edge("spool", END)
    return workflow


def run(app):
    return asyncio.run(app.ainvoke({"document": "seating-plan.pdf"}))
