"""The ticket is opened inside a task, whose result is replayed on resume, so only one ticket
exists.
"""

from typing import TypedDict

from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "effect_repeats_on_resume"}

TICKETS = []


class Change(TypedDict, total=False):
    summary: str
    ticket: str
    window: str


@tool
def create_ticket(summary: str) -> str:
    """Open a change ticket."""
    TICKETS.append(summary)
    return f"CHG-{len(TICKETS)}"


@task
def open_once(summary):
    return create_ticket.invoke({"summary": summary})


def schedule(c: Change):
    ticket = open_once(c["summary"]).result()
    return {"ticket": ticket, "window": interrupt(f"When may {ticket} run?")}


def build():
    return StateGraph(Change).add_node(schedule).add_edge(START, "schedule")


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    cfg = {"configurable": {"thread_id": "ops"}}
    app.invoke({"summary": "Swap the core switch"}, cfg)
    return app.invoke(Command(resume="Sunday 02:00"), cfg), TICKETS
