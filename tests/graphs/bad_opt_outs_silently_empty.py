"""`except: pass` hides a query on a misnamed table, so the opt-out list stays empty and a
person who opted out is mailed.
"""

import contextlib
import sqlite3
from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "load_opt_outs", "kind": "default_after_exception"}


class State(TypedDict, total=False):
    audience: list[str]
    opted_out: list[str]
    mailed: list[str]


def connect():
    db = sqlite3.connect(":memory:")
    db.executescript("create table opt_outs(name); insert into opt_outs values ('Bruno');")
    return db


def load_opt_outs(state: State):
    names = []
    with contextlib.closing(connect()) as db:
        try:
            for (name,) in db.execute("select name from optouts"):
                names.append(name)
        except sqlite3.Error:
            pass
    return {"opted_out": names}


def mail(state: State):
    return {"mailed": [n for n in state["audience"] if n not in state["opted_out"]]}


def build():
    graph = StateGraph(State)
    graph.add_sequence([load_opt_outs, mail])
    graph.add_edge(START, "load_opt_outs")
    return graph


def run(app):
    return app.invoke({"audience": ["Alma", "Bruno", "Chen"]})
