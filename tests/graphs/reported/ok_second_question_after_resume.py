"""The handler forwards the resume. The node asks again because the first answer was out of range.

Healthy twin for https://github.com/bytedance/deer-flow/pull/3732
"""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "resume_never_delivered"}


class State(TypedDict, total=False):
    restaurant: str
    guests: int
    booking: str


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def ask_party_size(state: State):
    guests = 0
    while not 1 <= guests <= 12:
        guests = interrupt("How many guests, from 1 to 12?")
    return {"guests": guests}


def book(state: State):
    return {"booking": f"Table for {state['guests']} at {state['restaurant']}."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([ask_party_size, book])
    graph.add_edge(START, "ask_party_size")
    return graph


def handle(app, body):
    config = {"configurable": {"thread_id": "table"}}
    if "command" in body:
        return app.invoke(Command(**body["command"]), config)
    return app.invoke(body.get("input", {}), config)


def run(app):
    handle(app, {"input": {"restaurant": "Osteria Nove"}})
    handle(app, {"command": {"resume": 40}})
    return handle(app, {"command": {"resume": 4}})
