"""A repository inserts a leave request before the pause; the resume inserts it again and
leaves an orphan pending row.
"""

import sqlite3
from dataclasses import dataclass

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": True, "root_cause": "request_leave", "kind": "effect_repeats_on_resume"}


class Requests:
    def __init__(self):
        self.db = sqlite3.connect(":memory:", check_same_thread=False)
        self.db.execute("create table leave (who text, days int, status text)")

    def open(self, who, days):
        return self.db.execute("insert into leave values (?, ?, 'pending')", (who, days)).lastrowid

    def settle(self, row, status):
        self.db.execute("update leave set status = ? where rowid = ?", (status, row))


REPO = Requests()


@dataclass
class Leave:
    who: str
    days: int
    outcome: str = "new"


def request_leave(s: Leave):
    row = REPO.open(s.who, s.days)
    outcome = interrupt({"who": s.who, "days": s.days})
    REPO.settle(row, outcome)
    return {"outcome": outcome}


def build():
    return StateGraph(Leave).add_node(request_leave).add_edge(START, "request_leave")


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    cfg = {"configurable": {"thread_id": "hr-8"}}
    app.invoke({"who": "Mina", "days": 4}, cfg)
    return app.invoke(Command(resume="granted"), cfg), REPO.db.execute(
        "select * from leave"
    ).fetchall()
