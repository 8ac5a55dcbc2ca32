"""There is one join for each pair of checks. One stays half filled, and the other fires.

Healthy twin for https://github.com/langchain-ai/langgraph/issues/1462
"""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "join_never_released"}


class State(TypedDict, total=False):
    venue: str
    outdoors: bool
    passed: Annotated[list[str], operator.add]
    permit: str


def register(state: State):
    return {"outdoors": state["venue"].endswith("Park")}


def choose_checks(state: State):
    return ["insurance", "noise" if state["outdoors"] else "fire_exits"]


def insurance(state: State):
    return {"passed": ["insurance"]}


def noise(state: State):
    return {"passed": ["noise"]}


def fire_exits(state: State):
    return {"passed": ["fire exits"]}


def issue_permit(state: State):
    return {"permit": f"{state['venue']} is cleared on {' and '.join(state['passed'])}."}


def build():
    graph = StateGraph(State)
    for node in (register, insurance, noise, fire_exits, issue_permit):
        graph.add_node(node)
    graph.add_edge(START, "register")
    graph.add_conditional_edges("register", choose_checks, ["insurance", "noise", "fire_exits"])
    graph.add_edge(["insurance", "noise"], "issue_permit")
    graph.add_edge(["insurance", "fire_exits"], "issue_permit")
    return graph


def run(app):
    return app.invoke({"venue": "Linden Park"})
