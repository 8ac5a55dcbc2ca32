"""A node called `route_parcel` assigns into the state and returns it, so the write is kept;
the real router only reads.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "router_write_lost"}


class State(TypedDict, total=False):
    kilos: float
    carrier: str
    label: str


def route_parcel(state: State):
    state["carrier"] = "freight" if state["kilos"] > 30 else "post"
    return state


def freight(state: State):
    return {"label": f"Pallet of {state['kilos']} kg by {state['carrier']}."}


def post(state: State):
    return {"label": f"Parcel of {state['kilos']} kg by {state['carrier']}."}


def build():
    graph = StateGraph(State)
    graph.add_node("route_parcel", route_parcel)
    graph.add_edge(START, "route_parcel")
    graph.add_node(freight)
    graph.add_node(post)
    graph.add_conditional_edges("route_parcel", lambda s: s["carrier"], ["freight", "post"])
    return graph


def run(app):
    return app.invoke({"kilos": 44.5})
