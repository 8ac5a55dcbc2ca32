"""Only the poll count changes while the remote render runs, and the loop ends because the
render finishes, well within its cap.
"""

import asyncio
from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "loop_without_progress"}

PHASES = iter(["rendering"] * 4 + ["ready"])


class Render(TypedDict, total=False):
    scene: str
    phase: str
    polls: int
    file: str


async def poll(r: Render):
    await asyncio.sleep(0)
    return {"phase": next(PHASES), "polls": r.get("polls", 0) + 1}


def after(r: Render):
    if r["phase"] == "ready":
        return "download"
    if r["polls"] >= 10:
        raise TimeoutError(r["scene"])
    return "poll"


def build():
    g = (
        StateGraph(Render)
        .add_node(poll)
        .add_node("download", lambda r: {"file": f"{r['scene']}.exr"})
    )
    return g.add_edge(START, "poll").add_conditional_edges("poll", after)


def run(app):
    return asyncio.run(app.ainvoke({"scene": "atrium"}))
