"""One researcher subgraph raises and the node catches it, but a second attempt succeeds, so the
report covers every topic.

Healthy twin for https://github.com/langchain-ai/open_deep_research/pull/286
"""

import asyncio
from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "child_failure_as_completion"}

SOURCES = {
    "running costs": "A heat pump would save the school 2,100 a year.",
    "planning rules": "The building is listed, so outdoor units are not allowed.",
}
OUTAGES = {"planning rules": 1}
report = "A heat pump would save 2,100 a year, but the listing rules out an outdoor unit."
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
    async def research(topic):
        try:
            return await researcher.ainvoke({"topic": topic})
        except RuntimeError:
            return await researcher.ainvoke({"topic": topic})

    jobs = await asyncio.gather(*map(research, state["topics"]))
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
