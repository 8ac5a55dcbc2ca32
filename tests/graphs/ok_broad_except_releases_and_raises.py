"""The broad except only releases a lock and raises again, so the run pauses and resumes with
the answer.
"""

from dataclasses import dataclass

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "interrupt_swallowed"}

LOCKS = set()


@dataclass
class Migration:
    table: str
    mode: str = "undecided"


def confirm_migration(m: Migration):
    LOCKS.add(m.table)
    try:
        mode = interrupt(f"Migrate {m.table} online or offline?")
    except BaseException:
        LOCKS.discard(m.table)
        raise
    LOCKS.discard(m.table)
    return {"mode": mode}


def build():
    return StateGraph(Migration).add_node(confirm_migration).add_edge(START, "confirm_migration")


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    cfg = {"configurable": {"thread_id": "db"}}
    return app.invoke({"table": "orders"}, cfg), app.invoke(Command(resume="online"), cfg)
