"""An optional fast JSON library is missing, so the standard one does the same work."""

import json
from typing import TypedDict

from langgraph.graph import StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class Export(TypedDict, total=False):
    record: dict
    payload: str
    size: int


def serialise(state: Export):
    try:
        import acme_fastjson as codec
    except ImportError:
        codec = json
    return {"payload": codec.dumps(state["record"])}


def measure(state: Export):
    return {"size": len(state["payload"])}


def build():
    flow = StateGraph(Export)
    flow.add_sequence([serialise, measure])
    flow.set_entry_point("serialise")
    return flow


def run(app):
    return app.invoke({"record": {"sku": "B-12", "shelf": 4}})
