"""The state has `allergies` but the input schema does not, so the caller's list is dropped and
satay is served. The fix is in the schema.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": None, "kind": "input_key_dropped"}


class Request(TypedDict):
    guest: str


class State(TypedDict, total=False):
    guest: str
    allergies: list[str]
    dish: str
    card: str


DISHES = {"chicken satay": "peanut", "mushroom risotto": "milk"}


def choose(state: State):
    avoid = state.get("allergies") or []
    return {"dish": next(d for d, allergen in DISHES.items() if allergen not in avoid)}


def print_card(state: State):
    return {"card": f"{state['guest']}: {state['dish']}"}


def build():
    graph = StateGraph(State, input_schema=Request)
    graph.add_node(choose)
    graph.add_node(print_card)
    graph.add_edge(START, "choose")
    graph.add_edge("choose", "print_card")
    return graph


def run(app):
    return app.invoke({"guest": "Tomas", "allergies": ["peanut"]})
