"""A dataclass state counts down to zero beside a name that never changes, and then the launch
is announced.
"""

from dataclasses import dataclass

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


@dataclass
class State:
    rocket: str
    remaining: int = 5
    announcement: str = ""


def tick(state: State):
    return {"remaining": state.remaining - 1}


def launch(state: State):
    return {"announcement": f"{state.rocket} has lifted off."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([tick])
    graph.add_edge(START, "tick")
    graph.add_node(launch)
    graph.add_conditional_edges(
        "tick", lambda s: "tick" if s.remaining else "launch", ["tick", "launch"]
    )
    return graph


def run(app):
    return app.invoke({"rocket": "Heron 2", "remaining": 5})
