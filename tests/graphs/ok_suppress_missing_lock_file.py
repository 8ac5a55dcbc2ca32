"""Removing a leftover lock file that does not exist is suppressed, and the result does not
depend on it.
"""

import contextlib
from pathlib import Path
from typing import TypedDict

from langgraph.graph import StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class Batch(TypedDict, total=False):
    names: list[str]
    ordered: list[str]
    first: str


def prepare(state: Batch):
    with contextlib.suppress(FileNotFoundError):
        Path("roster-batch-5521.lock").unlink()
    return {"ordered": sorted(state["names"])}


def pick(state: Batch):
    return {"first": state["ordered"][0]}


def build():
    flow = StateGraph(Batch)
    flow.add_sequence([prepare, pick])
    flow.set_entry_point("prepare")
    return flow


def run(app):
    return app.invoke({"names": ["Quinn", "Bao", "Lotte"]})
