"""The subgraph returns only its own lines; one equals an earlier line because two were ordered.

Healthy twin for https://github.com/langchain-ai/langgraph/issues/4007
"""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "subgraph_duplicates_state"}


class State(TypedDict, total=False):
    spare_bouquet: bool
    lines: Annotated[list[tuple[str, int]], operator.add]
    total: int


class Trip(TypedDict):
    spare_bouquet: bool


def price_flowers(state: State):
    return {"lines": [("tulips", 24)]}


def price_trip(state: Trip):
    spare = [("tulips", 24)] if state["spare_bouquet"] else []
    return {"lines": [*spare, ("courier", 7)]}


def add_up(state: State):
    return {"total": sum(price for _, price in state["lines"])}


def build():
    delivery = StateGraph(State, input_schema=Trip)
    delivery.add_node(price_trip)
    delivery.add_edge(START, "price_trip")
    graph = StateGraph(State)
    graph.add_sequence([price_flowers, ("delivery", delivery.compile()), add_up])
    graph.add_edge(START, "price_flowers")
    return graph


def run(app):
    return app.invoke({"spare_bouquet": True})
