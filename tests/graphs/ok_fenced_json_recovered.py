"""The reply does not parse as it stands, since prose and a fence surround it; the handler cuts
out the object and parses that.
"""

import json
from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "unparsed_json_passed_on"}


class State(TypedDict, total=False):
    review: str
    raw: str
    stars: int
    badge: str


model = GenericFakeChatModel(messages=iter(['Here you are:\n```json\n{"stars": 4}\n```']))


def rate(state: State):
    raw = model.invoke(f"Rate this as JSON: {state['review']}").text
    try:
        data = json.loads(raw)
    except json.JSONDecodeError:
        data = json.loads(raw[raw.index("{") : raw.rindex("}") + 1])
    return {"raw": raw, "stars": data["stars"]}


def render(state: State):
    return {"badge": f"{state['stars']} out of 5"}


def build():
    graph = StateGraph(State)
    graph.add_node("rate", rate)
    graph.add_node("render", render)
    graph.add_edge(START, "rate")
    graph.add_edge("rate", "render")
    return graph


def run(app):
    return app.invoke({"review": "Sturdy kettle, a little loud."})
