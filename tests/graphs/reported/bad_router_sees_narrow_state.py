"""A router without a type hint gets only the narrow input schema of the node before it.

It cannot see that the parcel is hazardous, and sends it by air.

Report: https://github.com/langchain-ai/langgraph/issues/3657
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "weigh", "kind": "router_input_filtered"}


class State(TypedDict, total=False):
    contents: str
    grams: list[int]
    hazardous: bool
    weight: int
    label: str


class Scale(TypedDict):
    grams: list[int]


def inspect_contents(state: State):
    contents = state["contents"].lower()
    if "battery" in contents:
        return {"contents": contents, "hazardous": True}
    return {"contents": contents}


def weigh(state: Scale):
    return {"weight": sum(state["grams"])}


def choose_carrier(state):
    return "by_road" if state.get("hazardous") else "by_air"


def by_road(state: State):
    return {"label": f"ROAD, {state['weight']} g"}


def by_air(state: State):
    return {"label": f"AIR, {state['weight']} g"}


def build():
    graph = StateGraph(State)
    graph.add_sequence([inspect_contents, weigh])
    graph.add_node(by_road)
    graph.add_node(by_air)
    graph.add_edge(START, "inspect_contents")
    graph.add_conditional_edges("weigh", choose_carrier, ["by_road", "by_air"])
    return graph


def run(app):
    return app.invoke({"contents": "scooter battery", "grams": [2100, 300]})
