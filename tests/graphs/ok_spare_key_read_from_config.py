"""The caller passes a whole request as input, and its `locale` is dropped there; the node
reads that key from the config, where it was also put.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "input_key_dropped"}


class State(TypedDict, total=False):
    name: str
    greeting: str


def greet(state: State, config):
    locale = config["configurable"].get("locale", "en")
    return {"greeting": {"fr": "Bonjour, {} !", "en": "Hello, {}!"}[locale].format(state["name"])}


def build():
    graph = StateGraph(State)
    graph.add_node("greet", greet)
    graph.add_edge(START, "greet")
    return graph


def run(app):
    request = {"name": "Maëlle", "locale": "fr"}
    return app.invoke(request, {"configurable": {"locale": request["locale"]}})
