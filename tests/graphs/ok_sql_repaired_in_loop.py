"""The database's complaint is fed back to the model, whose second query runs and gives the
answer.
"""

import contextlib
import sqlite3
from typing import TypedDict

from langchain_core.language_models import FakeListChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "exception_text_as_data"}


class Ask(TypedDict, total=False):
    question: str
    sql: str
    feedback: str | None
    rows: list
    answer: str


llm = FakeListChatModel(responses=["select sum(kilos) from crates", "select sum(kg) from crates"])


def write_sql(state: Ask):
    return {"sql": llm.invoke(f"{state['question']} {state.get('feedback') or ''}").content}


def execute(state: Ask):
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.executescript("create table crates(kg); insert into crates values (14), (22);")
        try:
            return {"rows": db.execute(state["sql"]).fetchall(), "feedback": None}
        except sqlite3.OperationalError as e:
            return {"feedback": str(e)}


def respond(state: Ask):
    return {"answer": f"The crates weigh {state['rows'][0][0]} kg."}


def build():
    flow = StateGraph(Ask)
    flow.add_sequence([write_sql, execute])
    flow.add_node(respond)
    flow.add_edge(START, "write_sql")
    flow.add_conditional_edges("execute", lambda s: "write_sql" if s["feedback"] else "respond")
    return flow


def run(app):
    return app.invoke({"question": "What do the crates weigh?"})
