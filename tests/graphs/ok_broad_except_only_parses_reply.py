"""The broad `except` covers only the parsing of the reply, and a bad reply leads to a second
pause that asks again.
"""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "interrupt_swallowed"}


class State(TypedDict, total=False):
    guests: int
    booking: str


CONFIG = {"configurable": {"thread_id": "t-11"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def ask_party_size(state: State):
    prompt = "How many guests?"
    while True:
        reply = interrupt(prompt)
        try:
            return {"guests": int(reply)}
        except Exception:
            prompt = "Please give the number in digits."


def reserve(state: State):
    return {"booking": f"Table for {state['guests']} at seven."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([ask_party_size, reserve])
    graph.add_edge(START, "ask_party_size")
    return graph


def run(app):
    return [app.invoke(x, CONFIG) for x in ({}, Command(resume="a few"), Command(resume="5"))]
