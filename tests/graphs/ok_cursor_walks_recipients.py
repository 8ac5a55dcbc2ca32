"""Only an index changes in the state, but each round uses it to invite a different person."""

from typing import TypedDict

from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "stalled_loop"}


class State(TypedDict, total=False):
    people: list[str]
    index: int


SENT = []


def invite(state: State):
    SENT.append(f"Dear {state['people'][state['index']]}, join us on Friday.")
    return {"index": state["index"] + 1}


def build():
    graph = StateGraph(State)
    graph.add_node("invite", invite)
    graph.add_edge(START, "invite")
    graph.add_conditional_edges(
        "invite", lambda s: "invite" if s["index"] < len(s["people"]) else END, ["invite", END]
    )
    return graph


def run(app):
    return app.invoke({"people": ["Ada", "Bo", "Cyril", "Dina", "Emi"], "index": 0}), SENT
