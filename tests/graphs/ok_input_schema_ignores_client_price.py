"""The input schema drops a client's displayed `total`; the graph computes its own before any
node reads it.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "input_key_dropped"}


class Basket(TypedDict):
    items: list[str]


class State(TypedDict, total=False):
    items: list[str]
    total: int
    receipt: str


def price(state: State):
    return {"total": sum({"tea": 4, "scone": 3}[item] for item in state["items"])}


def checkout(state: State):
    return {"receipt": f"You paid {state.get('total', 0)} pounds."}


def build():
    graph = StateGraph(State, input_schema=Basket)
    graph.add_node(price)
    graph.add_node(checkout)
    graph.add_edge(START, "price")
    graph.add_edge("price", "checkout")
    return graph


def run(app):
    return app.invoke({"items": ["tea", "scone"], "total": 6})
