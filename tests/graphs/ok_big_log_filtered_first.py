"""A tool returns a very large log, but only its one matching line is put in the prompt."""

from dataclasses import dataclass

from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool
from langgraph.graph import StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "context_overflow"}


@dataclass
class Inquiry:
    badge: str
    log: str = ""
    answer: str = ""


@tool
def door_log(day: str) -> str:
    """Return a day's entry log."""
    return "\n".join(f"{day} badge B{n:05d} entered by gate {n % 7}" for n in range(12_000))


def pull(state: Inquiry):
    return {"log": door_log.invoke("Monday")}


def explain(state: Inquiry):
    lines = [line for line in state.log.splitlines() if state.badge in line]
    llm = FakeListChatModel(responses=["Badge B00703 came in by gate 3 on Monday."])
    return {"answer": llm.invoke(f"Which gate? {lines}").content, "log": lines[0]}


def build():
    workflow = StateGraph(Inquiry)
    workflow.add_sequence([pull, explain])
    workflow.set_entry_point("pull")
    return workflow


def run(app):
    return app.invoke({"badge": "B00703"})
