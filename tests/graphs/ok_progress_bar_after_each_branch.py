"""The progress node is meant to run whenever a branch ends; the real join waits for both and
runs once.
"""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "join_runs_twice"}


class Job(TypedDict, total=False):
    clip: str
    frames: int
    done: Annotated[list[str], operator.add]
    progress: str
    bundle: str


def show_progress(j: Job):
    return {"progress": f"{len(j['done'])} of 2 tracks ready"}


def build():
    g = StateGraph(Job)
    g.add_node("audio", lambda j: {"done": ["aac"]})
    g.add_node("decode", lambda j: {"frames": 1440})
    g.add_node("video", lambda j: {"done": ["h264"]})
    g.add_node(show_progress)
    g.add_node("mux", lambda j: {"bundle": f"{j['clip']}.mp4 ({'+'.join(j['done'])})"})
    for a, b in [
        (START, "audio"),
        (START, "decode"),
        ("decode", "video"),
        ("audio", "show_progress"),
        ("video", "show_progress"),
    ]:
        g.add_edge(a, b)
    g.add_edge(["audio", "video"], "mux")
    return g


def run(app):
    return app.invoke({"clip": "intro"})
