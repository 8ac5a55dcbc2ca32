"""The return type promises `freight` and `duty`, but the overseas branch leaves out `duty`, so
the import is billed without it.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "assess", "kind": "promised_key_missing"}


class State(TypedDict, total=False):
    country: str
    value: int
    freight: int
    duty: int
    bill: str


class Costs(TypedDict):
    freight: int
    duty: int


def assess(state: State) -> Costs:
    if state["country"] == "GB":
        return {"freight": 5, "duty": 0}
    costs = {"freight": 35, "duty": state["value"] // 10}
    return {"freight": costs["freight"]}


def invoice(state: State):
    return {"bill": f"Total: {state['value'] + state['freight'] + state.get('duty', 0)} pounds."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([assess, invoice])
    graph.add_edge(START, "assess")
    return graph


def run(app):
    return app.invoke({"country": "CA", "value": 900})
