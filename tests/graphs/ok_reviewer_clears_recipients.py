"""After the resume the cc list is emptied and the body shortened, because that is exactly what
the reviewer answered.
"""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "overwritten_after_resume"}


class Mail(TypedDict, total=False):
    to: str
    cc: list[str]
    body: str
    sent: str


def compose(m: Mail):
    return {
        "cc": ["board", "all-staff"],
        "body": "After long deliberation we are delighted to accept your offer.",
    }


def review(m: Mail):
    return interrupt({"cc": m["cc"], "body": m["body"]})


def send(m: Mail):
    return {"sent": f"To {', '.join([m['to'], *m['cc']])}: {m['body']}"}


def build():
    return StateGraph(Mail).add_sequence([compose, review, send]).add_edge(START, "compose")


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    cfg = {"configurable": {"thread_id": "mail"}}
    app.invoke({"to": "Priya"}, cfg)
    return app.invoke(Command(resume={"cc": [], "body": "We accept."}), cfg)
