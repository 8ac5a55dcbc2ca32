"""The model's first JSON does not parse; the graph loops back and only the second, valid reply
is used.
"""

import json
from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "unparsed_json_passed_on"}


class State(TypedDict, total=False):
    note: str
    raw: str
    event: dict | None
    entry: str


model = GenericFakeChatModel(
    messages=iter(
        ['{"title": "Dentist", "day": Tuesday}', '{"title": "Dentist", "day": "Tuesday"}']
    )
)


def draft(state: State):
    hint = f"\nThis was not valid JSON: {state['raw']}" if "raw" in state else ""
    return {"raw": model.invoke(f"As JSON: {state['note']}{hint}").text}


def parse(state: State):
    try:
        return {"event": json.loads(state["raw"])}
    except json.JSONDecodeError:
        return {"event": None}


def save(state: State):
    return {"entry": f"{state['event']['title']} on {state['event']['day']}"}


def build():
    graph = StateGraph(State)
    graph.add_sequence([draft, parse])
    graph.add_edge(START, "draft")
    graph.add_node(save)
    graph.add_conditional_edges(
        "parse", lambda s: "save" if s["event"] else "draft", ["save", "draft"]
    )
    return graph


def run(app):
    return app.invoke({"note": "dentist on tuesday"})
