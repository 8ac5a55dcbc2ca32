"""The router sets a key on its state only to hand that state on in a Send, so the worker does
get the value.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send

EXPECT = {"faulty": False, "root_cause": None, "kind": "router_write_lost"}


class Print(TypedDict, total=False):
    title: str
    pages: int
    binding: str
    ticket: str


def to_bindery(state: Print):
    state["binding"] = "glued" if state["pages"] > 64 else "stapled"
    return Send("bind", state)


def bind(state: Print):
    return {"binding": state["binding"], "ticket": f"{state['title']}: {state['binding']}"}


def build():
    g = StateGraph(Print).add_node("paginate", lambda s: {"pages": 120}).add_node(bind)
    g.add_edge(START, "paginate")
    return g.add_conditional_edges("paginate", to_bindery, ["bind"])


def run(app):
    return app.invoke({"title": "Field guide"})
