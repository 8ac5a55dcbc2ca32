"""In a subgraph's map-reduce, overtime sheets take one more hop, so the ledger is posted twice
and the first salary is booked double.
"""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send

EXPECT = {"faulty": True, "root_cause": "post_ledger", "kind": "join_runs_twice"}


class Payroll(TypedDict, total=False):
    sheets: list[dict]
    pay: Annotated[list[int], operator.add]
    postings: Annotated[list[int], operator.add]
    booked: int


def base_pay(sheet: dict):
    if sheet["hours"] > 40:
        return Command(goto=Send("overtime_pay", sheet))
    return Command(goto="post_ledger", update={"pay": [sheet["hours"] * 20]})


def overtime_pay(sheet: dict):
    return {"pay": [800 + (sheet["hours"] - 40) * 30]}


def post_ledger(s: Payroll):
    return {"postings": [sum(s["pay"])]}


def build():
    week = StateGraph(Payroll)
    for fn in (base_pay, overtime_pay, post_ledger):
        week.add_node(fn)
    week.add_conditional_edges(
        START, lambda s: [Send("base_pay", x) for x in s["sheets"]], ["base_pay"]
    )
    week.add_edge("overtime_pay", "post_ledger")
    g = StateGraph(Payroll)
    g.add_node("week", week.compile())
    g.add_node("close_books", lambda s: {"booked": sum(s["postings"])})
    g.add_edge(START, "week")
    g.add_edge("week", "close_books")
    return g


def run(app):
    return app.invoke({"sheets": [{"hours": 30}, {"hours": 44}]})
