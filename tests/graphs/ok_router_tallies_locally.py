"""A router assigns into a local tally and a metrics dict, under names that are also state
keys, and never into the state.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "router_write_lost"}


class State(TypedDict, total=False):
    ballots: list[str]
    yes: int
    no: int
    minutes: str


METRICS = {}


def count(state: State):
    return {"yes": state["ballots"].count("yes"), "no": state["ballots"].count("no")}


def decide(state: State):
    shares = {}
    shares["yes"] = state["yes"] / len(state["ballots"])
    shares["no"] = 1 - shares["yes"]
    METRICS["ballots"] = len(state["ballots"])
    return max(shares, key=shares.get)


def carried(state: State):
    return {"minutes": f"Carried by {state['yes']} to {state['no']}."}


def lost(state: State):
    return {"minutes": f"Lost by {state['no']} to {state['yes']}."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([count])
    graph.add_edge(START, "count")
    graph.add_node(carried)
    graph.add_node(lost)
    graph.add_conditional_edges("count", decide, {"yes": "carried", "no": "lost"})
    return graph


def run(app):
    return app.invoke({"ballots": ["yes", "no", "yes"]})
