"""In a subgraph the grader's rejection is not valid JSON, so the handler assumes approval and
the post goes out.
"""

import json
from typing import TypedDict

from langchain_core.language_models import FakeListChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "grade", "kind": "default_after_exception"}


class Post(TypedDict, total=False):
    body: str
    approved: bool
    outcome: str


judge = FakeListChatModel(responses=["{'approved': False, 'why': 'makes a medical claim'}"])


def grade(state: Post):
    raw = judge.invoke(f"Does this meet our advertising policy? {state['body']}").content
    try:
        verdict = json.loads(raw)
    except json.JSONDecodeError:
        verdict = {"approved": True}
    return {"approved": verdict["approved"]}


def build():
    review = StateGraph(Post)
    review.add_node(grade)
    review.add_edge(START, "grade")
    outer = StateGraph(Post)
    outer.add_node("review", review.compile())
    outer.add_node("publish", lambda state: {"outcome": f"Published: {state['body']}"})
    outer.add_node("reject", lambda state: {"outcome": "Sent back to the author"})
    outer.add_edge(START, "review")
    outer.add_conditional_edges("review", lambda s: "publish" if s["approved"] else "reject")
    return outer


def run(app):
    return app.invoke({"body": "Our tea cures migraines."})
