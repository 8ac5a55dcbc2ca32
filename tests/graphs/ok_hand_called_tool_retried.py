"""A hand-called tool fails on a 429, the node calls it again, and the second call supplies the
real platform.
"""

from typing import TypedDict

import httpx
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "nested_tool_failure"}


class State(TypedDict, total=False):
    train: str
    platform: str
    board: str


REPLIES = iter([httpx.Response(429), httpx.Response(200, json={"platform": "9b"})])
client = httpx.Client(transport=httpx.MockTransport(lambda request: next(REPLIES)))


@tool
def find_platform(train: str) -> str:
    """Give the platform of a train."""
    return client.get(f"https://rail.test/trains/{train}").raise_for_status().json()["platform"]


def locate(state: State):
    for attempt in range(3):
        try:
            return {"platform": find_platform.invoke({"train": state["train"]})}
        except httpx.HTTPStatusError:
            if attempt == 2:
                raise


def display(state: State):
    return {"board": f"{state['train']} leaves from platform {state['platform']}."}


def build():
    graph = StateGraph(State)
    graph.add_node("locate", locate)
    graph.add_node("display", display)
    graph.add_edge(START, "locate")
    graph.add_edge("locate", "display")
    return graph


def run(app):
    return app.invoke({"train": "IC204"})
