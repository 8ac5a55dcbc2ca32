"""A hand-made HTTP call gets a 503 whose status nobody checks, and the customer is told that
the product has no recalls.
"""

from typing import TypedDict

import httpx
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "check_recalls", "kind": "nested_tool_failure"}


class State(TypedDict, total=False):
    product: str
    recall_count: int
    reply: str


client = httpx.Client(
    transport=httpx.MockTransport(
        lambda request: httpx.Response(503, json={"detail": "maintenance"})
    )
)


def check_recalls(state: State):
    body = client.get("https://recalls.test/search", params={"q": state["product"]}).json()
    return {"recall_count": len(body.get("items", []))}


def advise(state: State):
    verdict = "has been recalled" if state["recall_count"] else "is safe to use"
    return {"reply": f"The {state['product']} {verdict}."}


def build():
    graph = StateGraph(State)
    graph.add_node("check_recalls", check_recalls)
    graph.add_node("advise", advise)
    graph.add_edge(START, "check_recalls")
    graph.add_edge("check_recalls", "advise")
    return graph


def run(app):
    return app.invoke({"product": "Nimbus car seat"})
