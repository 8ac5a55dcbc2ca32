"""Only the poll counter changes for four rounds while a remote job runs; the loop ends because
the job finishes.
"""

from typing import TypedDict

import httpx
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "stalled_loop"}


class State(TypedDict, total=False):
    polls: int
    phase: str
    file: str
    notice: str


PHASES = iter(["running"] * 4 + ["done"])


def exporter(request):
    phase = next(PHASES)
    return httpx.Response(
        200, json={"phase": phase, **({"file": "q3.csv"} if phase == "done" else {})}
    )


client = httpx.Client(transport=httpx.MockTransport(exporter))


def poll(state: State):
    return {**client.get("https://exports.test/jobs/7").json(), "polls": state["polls"] + 1}


def announce(state: State):
    return {"notice": f"Your export {state['file']} is ready."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([poll])
    graph.add_edge(START, "poll")
    graph.add_node(announce)
    graph.add_conditional_edges(
        "poll", lambda s: "announce" if s["phase"] == "done" else "poll", ["poll", "announce"]
    )
    return graph


def run(app):
    return app.invoke({"polls": 0})
