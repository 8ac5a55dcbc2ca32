"""The writer never sees the critique, so each round gives the same overlong slogan and only
the revision number moves until the cap ships it.
"""

from typing import TypedDict

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "rewrite", "kind": "loop_without_progress"}


class Copy(TypedDict, total=False):
    brief: str
    slogan: str
    critique: str
    revision: int
    shipped: str


def build():
    llm = FakeListChatModel(
        responses=["Boots that keep your feet dry on every single walk you take"]
    )

    def rewrite(c: Copy):
        return {"slogan": llm.invoke(c["brief"]).content, "revision": c.get("revision", 0) + 1}

    def critic(c: Copy):
        return {"critique": "good" if len(c["slogan"].split()) <= 5 else "Cut it to five words."}

    g = StateGraph(Copy).add_sequence([rewrite, critic])
    g.add_node("ship", lambda c: {"shipped": c["slogan"]})
    g.add_edge(START, "rewrite")
    return g.add_conditional_edges(
        "critic", lambda c: "ship" if c["critique"] == "good" or c["revision"] >= 4 else "rewrite"
    )


def run(app):
    return app.invoke({"brief": "A slogan for hiking boots"})
