"""dry_run is in the state but not in the input schema, so it is dropped and a rehearsal really
purges the snapshots.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": None, "kind": "input_key_dropped"}

SNAPSHOTS = {"jan": 340, "jun": 190, "dec": 4}


class Request(TypedDict):
    older_than: int


class Purge(Request, total=False):
    dry_run: bool
    doomed: list[str]
    report: str


def select(p: Purge):
    return {"doomed": [k for k, age in SNAPSHOTS.items() if age > p["older_than"]]}


def purge(p: Purge):
    if p.get("dry_run"):
        return {"report": f"Would remove {p['doomed']}"}
    for name in p["doomed"]:
        del SNAPSHOTS[name]
    return {"report": f"Removed {p['doomed']}"}


def build():
    return (
        StateGraph(Purge, input_schema=Request)
        .add_sequence([select, purge])
        .add_edge(START, "select")
    )


def run(app):
    return app.invoke({"older_than": 90, "dry_run": True}), SNAPSHOTS
