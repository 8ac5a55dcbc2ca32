"""Every reading is stored by the static edge; a hot one's Command names that node and an alert."""

from typing import Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command

EXPECT = {"faulty": False, "root_cause": None, "kind": "goto_beside_edge"}


class State(TypedDict, total=False):
    celsius: int
    row: str
    page: str


def assess(state: State) -> Command[Literal["store", "alert"]]:
    return Command(goto=["store", "alert"] if state["celsius"] > 8 else ["store"])


def store(state: State):
    return {"row": f"Fridge 2 read {state['celsius']} degrees."}


def alert(state: State):
    return {"page": "Please check the door of fridge 2."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([assess, store])
    graph.add_node(alert)
    graph.add_edge(START, "assess")
    return graph


def run(app):
    return app.invoke({"celsius": 11})
