"""After the resume a full list becomes empty, because its approved items have moved to `paid`."""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "overwritten_after_resume"}


class State(TypedDict, total=False):
    pending: list[str]
    paid: list[str]
    report: str


CONFIG = {"configurable": {"thread_id": "t-23"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def collect(state: State):
    return {"pending": ["INV-201 Orchard Ltd", "INV-202 Blue Taxi"]}


def approve(state: State):
    if interrupt({"pay": state["pending"]}):
        return {"paid": state["pending"], "pending": []}
    return {"paid": []}


def summarise(state: State):
    return {"report": f"{len(state['paid'])} paid, {len(state['pending'])} waiting."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([collect, approve, summarise])
    graph.add_edge(START, "collect")
    return graph


def run(app):
    app.invoke({}, CONFIG)
    return app.invoke(Command(resume=True), CONFIG)
