"""A rejection that begins with None leads to a revision. The reviewer then says exactly None, and
the node rightly discards that reply and writes None as the feedback.

Healthy twin for https://github.com/assafelovic/gpt-researcher/issues/1881
"""

from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "sentinel_substring"}

reviewer = GenericFakeChatModel(
    messages=iter(["None of the figures has a source. Add one before this goes out.", "None"])
)
writer = GenericFakeChatModel(
    messages=iter(["Cycling rose by 18% last year (city traffic count)."])
)


class State(TypedDict, total=False):
    draft: str
    feedback: str | None
    published: str


def review(state: State):
    prompt = f"Figures need sources. Say None if this passes, else give notes: {state['draft']}"
    verdict = reviewer.invoke(prompt).text
    return {"feedback": None if verdict.strip() == "None" else verdict}


def revise(state: State):
    return {"draft": writer.invoke(f"Revise: {state['draft']} Notes: {state['feedback']}").text}


def publish(state: State):
    return {"published": f"Transport bulletin: {state['draft']}"}


def after_review(state: State):
    return "publish" if state["feedback"] is None else "revise"


def build():
    graph = StateGraph(State)
    graph.add_node(review)
    graph.add_node(revise)
    graph.add_node(publish)
    graph.add_edge(START, "review")
    graph.add_conditional_edges("review", after_review, ["publish", "revise"])
    graph.add_edge("revise", "review")
    return graph


def run(app):
    return app.invoke({"draft": "Cycling rose by 18% last year."})
