"""A new user has no preferences file, so the documented page size applies, as designed."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}

DEFAULTS = {"page_size": 2}


@dataclass
class Listing:
    titles: list[str]
    page_size: int = 0
    page: list[str] = field(default_factory=list)


def read_preferences(state: Listing):
    try:
        saved = json.loads(Path("reader-preferences-9042.json").read_text())
    except FileNotFoundError:
        saved = {}  # the file is only written once a setting is changed
    return {"page_size": (DEFAULTS | saved)["page_size"]}


def paginate(state: Listing):
    return {"page": state.titles[: state.page_size]}


def build():
    flow = StateGraph(Listing)
    flow.add_node("read_preferences", read_preferences)
    flow.add_node("paginate", paginate)
    flow.add_edge(START, "read_preferences")
    flow.add_edge("read_preferences", "paginate")
    flow.add_edge("paginate", END)
    return flow


def run(app):
    return app.invoke({"titles": ["Emma", "Kim", "Ulysses"]})
