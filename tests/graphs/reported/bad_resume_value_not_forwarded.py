"""A request handler passes on only `input` and drops the resume command.

The answer never reaches the paused node, which asks again. The fix is in the caller.

Report: https://github.com/bytedance/deer-flow/pull/3732
"""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

EXPECT = {"faulty": True, "root_cause": None, "kind": "resume_never_delivered"}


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
    return app.invoke(body.get("input", {}), config)


def run(app):
    handle(app, {"input": {"restaurant": "Osteria Nove"}})
    return handle(app, {"command": {"resume": 4}})
