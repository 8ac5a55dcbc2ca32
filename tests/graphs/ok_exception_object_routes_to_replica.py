"""The primary's exception is kept in the state, and a router sends the run to a replica that
supplies the real balance.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "exception_object_in_state"}


class State(TypedDict, total=False):
    account: str
    problem: Exception | None
    balance: int
    statement: str


def ask_primary(account):
    raise ConnectionError("primary is being upgraded")


def primary(state: State):
    try:
        return {"balance": ask_primary(state["account"]), "problem": None}
    except ConnectionError as exc:
        return {"problem": exc}


def replica(state: State):
    return {"balance": {"A-17": 1240}[state["account"]]}


def report(state: State):
    return {"statement": f"{state['account']} holds {state['balance']} euros."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([primary])
    graph.add_edge(START, "primary")
    graph.add_node(replica)
    graph.add_node(report)
    graph.add_conditional_edges(
        "primary", lambda s: "replica" if s["problem"] else "report", ["replica", "report"]
    )
    graph.add_edge("replica", "report")
    return graph


def run(app):
    return app.invoke({"account": "A-17"})
