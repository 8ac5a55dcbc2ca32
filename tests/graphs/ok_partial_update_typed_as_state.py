"""Nodes are annotated `-> State`, as is the custom, and each returns only the keys that it
changes.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "promised_key_missing"}


class State(TypedDict):
    text: str
    words: int
    minutes: int


def count_words(state: State) -> State:
    return {"words": len(state["text"].split())}


def reading_time(state: State) -> State:
    return {"minutes": max(1, state["words"] // 200)}


def build():
    graph = StateGraph(State)
    graph.add_sequence([count_words, reading_time])
    graph.add_edge(START, "count_words")
    return graph


def run(app):
    return app.invoke({"text": "Swifts sleep on the wing and land only to nest."})
