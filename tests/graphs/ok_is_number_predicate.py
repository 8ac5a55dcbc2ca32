"""A predicate uses ValueError to tell words from numbers, and False is the correct answer for
the words.
"""

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class Order(BaseModel):
    utterance: str
    quantities: list[float] = []
    total: float = 0


def is_number(token):
    try:
        float(token)
    except ValueError:
        return False
    return True


def extract(state: Order):
    return {"quantities": [float(t) for t in state.utterance.split() if is_number(t)]}


def add_up(state: Order):
    return {"total": sum(state.quantities)}


def build():
    workflow = StateGraph(Order)
    workflow.add_node("extract", extract)
    workflow.add_node("add_up", add_up)
    workflow.add_edge(START, "extract")
    workflow.add_edge("extract", "add_up")
    workflow.add_edge("add_up", END)
    return workflow


def run(app):
    return app.invoke({"utterance": "send 3 red pallets and 5 blue ones"})
