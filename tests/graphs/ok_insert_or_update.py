"""The insert hits the unique key, so the existing row is updated, as an upsert intends."""

import contextlib
import sqlite3
from typing import TypedDict

from langgraph.graph import StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class Vote(TypedDict, total=False):
    option: str
    tally: int
    banner: str


def record(state: Vote):
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.executescript(
            "create table poll(name primary key, n); insert into poll values ('picnic', 6);"
        )
        key = (state["option"],)
        try:
            db.execute("insert into poll values (?, 1)", key)
        except sqlite3.IntegrityError:
            db.execute("update poll set n = n + 1 where name = ?", key)
        return {"tally": db.execute("select n from poll where name = ?", key).fetchone()[0]}


def show(state: Vote):
    return {"banner": f"{state['option']} now has {state['tally']} votes"}


def build():
    workflow = StateGraph(Vote)
    workflow.add_sequence([record, show])
    workflow.set_entry_point("record")
    return workflow


def run(app):
    return app.invoke({"option": "picnic"})
