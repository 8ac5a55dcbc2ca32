"""A failed query's text goes back to the model, which corrects the SQL; the answer comes from
the second, real result.
"""

import contextlib
import sqlite3
from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "exception_text_as_data"}


class State(TypedDict, total=False):
    question: str
    sql: str
    output: str
    ran: bool
    answer: str


model = GenericFakeChatModel(
    messages=iter(["select sum(qty) from stock", "select sum(units) from stock"])
)


def write_sql(state: State):
    return {"sql": model.invoke(f"{state['question']}\n{state.get('output', '')}").text}


def execute(state: State):
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.executescript("create table stock(units); insert into stock values (8), (9);")
        try:
            return {"output": str(db.execute(state["sql"]).fetchone()[0]), "ran": True}
        except sqlite3.Error as exc:
            return {"output": str(exc), "ran": False}


def respond(state: State):
    return {"answer": f"There are {state['output']} units in stock."}


def build():
    graph = StateGraph(State)
    graph.add_node("write_sql", write_sql)
    graph.add_node("execute", execute)
    graph.add_edge(START, "write_sql")
    graph.add_edge("write_sql", "execute")
    graph.add_node(respond)
    graph.add_conditional_edges(
        "execute", lambda s: "respond" if s["ran"] else "write_sql", ["respond", "write_sql"]
    )
    return graph


def run(app):
    return app.invoke({"question": "How many units are in stock?"})
