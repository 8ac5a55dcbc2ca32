"""A hand-called tool returns a whole scan as base64, and the model call two nodes later is
rejected as too long.
"""

from typing import TypedDict

from langchain_core.language_models import FakeListChatModel
from langchain_core.tools import tool
from langgraph.graph import StateGraph

EXPECT = {"faulty": True, "root_cause": "fetch_scan", "kind": "context_overflow"}


class Claim(TypedDict, total=False):
    ref: str
    attachment: dict
    priority: str
    assessment: str


class Hosted(FakeListChatModel):
    def _call(self, messages, *args, **kwargs):
        size = sum(len(m.content) for m in messages) // 3
        if size > 100_000:
            raise RuntimeError(f"prompt is too long: {size} tokens > 100000 maximum")
        return super()._call(messages, *args, **kwargs)


@tool
def download(ref: str) -> dict:
    """Download the document attached to a claim."""
    return {"name": f"{ref}.tiff", "b64": "".join(f"SUkq{n:06d}Ag" for n in range(40_000))}


def fetch_scan(state: Claim):
    return {"attachment": download.invoke(state["ref"])}


def rank(state: Claim):
    return {"priority": "normal"}


def assess(state: Claim):
    llm = Hosted(responses=["Water damage, covered."])
    return {"assessment": llm.invoke(f"Assess this claim: {state['attachment']}").content}


def build():
    flow = StateGraph(Claim)
    flow.add_sequence([fetch_scan, rank, assess])
    flow.set_entry_point("fetch_scan")
    return flow


def run(app):
    return app.invoke({"ref": "CL-5520"})
