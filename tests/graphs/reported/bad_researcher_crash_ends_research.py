"""One researcher subgraph raises, and the handler treats any exception as the normal end of
research. The whole round is discarded and the report is written from the first note alone.

Report: https://github.com/langchain-ai/open_deep_research/pull/286
"""

import asyncio
from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "run_researchers", "kind": "child_failure_as_completion"}

SOURCES = {
    "running costs": "A heat pump would save the school 2,100 a year.",
    "planning rules": "The building is listed, so outdoor units are not allowed.",
}
OUTAGES = {"planning rules": 1}
report = "Install the heat pump: it fits the boiler room."
model = GenericFakeChatModel(messages=iter([report]))


class Job(TypedDict, total=False):
    topic: str
    note: str


class State(TypedDict, total=False):
    topics: list[str]
    notes: list[str]
    report: str


async def look_up(job: Job):
    if OUTAGES.get(job["topic"]):
        OUTAGES[job["topic"]] -= 1
        raise RuntimeError("the search backend closed the stream")
    return {"note": SOURCES[job["topic"]]}


researcher = StateGraph(Job).add_node(look_up).add_edge(START, "look_up").compile()


async def scope(state: State):
    return {"topics": list(SOURCES)}


async def run_researchers(state: State):
    try:
        jobs = await asyncio.gather(*(researcher.ainvoke({"topic": t}) for t in state["topics"]))
    except Exception:
        return {"notes": state["notes"]}
    return {"notes": state["notes"] + [job["note"] for job in jobs]}


async def write_report(state: State):
    response = await model.ainvoke(
        "Advise the school from these notes: " + " ".join(state["notes"])
    )
    return {"report": response.text}


def build():
    graph = StateGraph(State)
    graph.add_sequence([scope, run_researchers, write_report])
    graph.add_edge(START, "scope")
    return graph


def run(app):
    return asyncio.run(app.ainvoke({"notes": ["A heat pump fits the boiler room."]}))
