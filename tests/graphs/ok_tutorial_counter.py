"""The first loop of every course: a counter is the whole state, and it counts up to six."""

from typing import Literal, TypedDict

from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class State(TypedDict):
    count: int


def increment(state: State) -> State:
    return {"count": state["count"] + 1}


def should_continue(state: State) -> Literal["increment", "__end__"]:
    return "increment" if state["count"] < 6 else END


def build():
    graph = StateGraph(State)
    graph.add_node("increment", increment)
    graph.add_edge(START, "increment")
    graph.add_conditional_edges("increment", should_continue)
    return graph


def run(app):
    return app.invoke({"count": 0})
