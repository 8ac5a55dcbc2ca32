"""The caller continues a paused thread by sending its blank initial state again, which wipes
the saved photos; the claim is filed with none. The fix is in the caller.
"""

from typing import NotRequired, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

EXPECT = {"faulty": True, "root_cause": None, "kind": "overwritten_after_resume"}


class Claim(TypedDict):
    policy: str
    photos: list[str]
    collected: NotRequired[bool]
    signature: str
    filed: str


def blank(policy, signature=""):
    return {"policy": policy, "photos": [], "signature": signature, "filed": ""}


def collect(c: Claim):
    return {"photos": ["bumper.jpg", "door.jpg"], "collected": True}


def file_claim(c: Claim):
    signature = c["signature"] or interrupt("Please sign")
    return {"filed": f"{c['policy']} signed by {signature}, {len(c['photos'])} photos"}


def build():
    g = StateGraph(Claim).add_sequence([collect, file_claim])
    return g.add_conditional_edges(
        START, lambda c: "file_claim" if c.get("collected") else "collect"
    )


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    cfg = {"configurable": {"thread_id": "claim"}}
    app.invoke(blank("P-77"), cfg)
    return app.invoke(blank("P-77", signature="R. Osei"), cfg)
