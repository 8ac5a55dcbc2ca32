"""A draft is PUT under a fixed key before the pause, so the repeat on resume leaves one
unchanged draft.
"""

import json
from typing import TypedDict

import httpx
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "effect_repeats_on_resume"}


class State(TypedDict, total=False):
    slug: str
    body: str
    approved: bool
    outcome: str


CONFIG = {"configurable": {"thread_id": "t-8"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


PAGES = {}


def cms(request):
    PAGES[request.url.path] = json.loads(request.content)
    return httpx.Response(200, json={"preview": request.url.path})


client = httpx.Client(transport=httpx.MockTransport(cms), base_url="https://cms.test")


def preview(state: State):
    saved = client.put(f"/drafts/{state['slug']}", json={"body": state["body"]}).json()
    return {"approved": interrupt(f"Does {saved['preview']} look right?")}


def schedule(state: State):
    return {"outcome": "Scheduled for Monday." if state["approved"] else "Kept as a draft."}


def build():
    graph = StateGraph(State)
    graph.add_node("preview", preview)
    graph.add_node("schedule", schedule)
    graph.add_edge(START, "preview")
    graph.add_edge("preview", "schedule")
    return graph


def run(app):
    app.invoke({"slug": "summer-hours", "body": "We open at eight in July."}, CONFIG)
    return app.invoke(Command(resume=True), CONFIG), PAGES
