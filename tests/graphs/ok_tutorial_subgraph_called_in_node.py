"""A node translates the parent's state into a subgraph's different schema, calls it, and
translates the result back.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class State(TypedDict, total=False):
    title: str
    link: str


class SlugState(TypedDict, total=False):
    source: str
    tokens: list[str]
    slug: str


def tokenise(state: SlugState):
    return {"tokens": state["source"].lower().split()}


def hyphenate(state: SlugState):
    return {"slug": "-".join(state["tokens"])}


slugger = (
    StateGraph(SlugState).add_sequence([tokenise, hyphenate]).add_edge(START, "tokenise").compile()
)


def tidy(state: State):
    return {"title": state["title"].strip()}


def make_link(state: State):
    return {"link": "/posts/" + slugger.invoke({"source": state["title"]})["slug"]}


def build():
    graph = StateGraph(State)
    graph.add_sequence([tidy, make_link])
    graph.add_edge(START, "tidy")
    return graph


def run(app):
    return app.invoke({"title": " A Walk in Autumn "})
