"""A whole webhook is passed in and the input schema keeps only what it needs; the locale that
the node reads reaches it through the config.
"""

from typing import TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "input_key_dropped"}


class Hook(TypedDict):
    login: str


class Welcome(Hook, total=False):
    greeting: str


def greet(w: Welcome, config: RunnableConfig):
    word = {"fr": "Bienvenue", "en": "Welcome"}[config["configurable"].get("locale", "en")]
    return {"greeting": f"{word}, {w['login']}!"}


def build():
    return StateGraph(Welcome, input_schema=Hook).add_node(greet).add_edge(START, "greet")


def run(app):
    event = {"login": "amelie", "locale": "fr", "delivery_id": "d-551", "api_version": 3}
    return app.invoke(event, {"configurable": {"locale": event["locale"]}})
