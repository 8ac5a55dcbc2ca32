"""Uneven branches reach a gate by separate edges, so it runs twice; it only opens once both
parts are there, and the release goes out once.
"""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "join_runs_twice"}


class State(TypedDict, total=False):
    version: str
    notes: str
    binary: str
    signature: str
    ready: bool
    releases: Annotated[list[str], operator.add]


def write_notes(state: State):
    return {"notes": "Start-up is faster."}


def link(state: State):
    return {"binary": f"atlas-{state['version']}.bin"}


def sign(state: State):
    return {"signature": f"{state['binary']}.sig"}


def gate(state: State):
    return {"ready": "notes" in state and "signature" in state}


def release(state: State):
    return {"releases": [f"{state['binary']} ({state['signature']}): {state['notes']}"]}


def build():
    graph = StateGraph(State)
    graph.add_sequence([link, sign, gate])
    graph.add_edge(START, "link")
    graph.add_node(write_notes)
    graph.add_node(release)
    graph.add_edge(START, "write_notes")
    graph.add_edge("write_notes", "gate")
    graph.add_conditional_edges(
        "gate", lambda s: "release" if s["ready"] else END, ["release", END]
    )
    return graph


def run(app):
    return app.invoke({"version": "3.2"})
