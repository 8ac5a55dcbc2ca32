"""A KeyError marks a cache miss, and the handler computes the true value."""

from typing import TypedDict

from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class Job(TypedDict, total=False):
    text: str
    words: int
    quote: str


CACHE = {}


def count(state: Job):
    try:
        words = CACHE[state["text"]]
    except KeyError:
        words = CACHE[state["text"]] = len(state["text"].split())
    return {"words": words}


def quote(state: Job):
    return {"quote": f"{state['words']} words cost {state['words'] * 0.12:.2f}"}


def build():
    workflow = StateGraph(Job)
    workflow.add_node("count", count)
    workflow.add_node("quote", quote)
    workflow.add_edge(START, "count")
    workflow.add_edge("count", "quote")
    workflow.add_edge("quote", END)
    return workflow


def run(app):
    return app.invoke({"text": "Keep the lid closed while the drum is turning"})
