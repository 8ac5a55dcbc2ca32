"""gather(return_exceptions=True) leaves an exception among the results, and being truthy it
counts as a passed inspection.
"""

import asyncio
from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "run_checks", "kind": "exception_object_in_state"}


class State(TypedDict, total=False):
    parts: list[str]
    results: list
    certificate: str


async def inspect_part(part):
    if part == "brakes":
        raise ConnectionResetError("test rig went away")
    return True


async def run_checks(state: State):
    return {
        "results": await asyncio.gather(*map(inspect_part, state["parts"]), return_exceptions=True)
    }


async def certify(state: State):
    return {"certificate": "Roadworthy." if all(state["results"]) else "Back to the workshop."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([run_checks, certify])
    graph.add_edge(START, "run_checks")
    return graph


def run(app):
    return asyncio.run(app.ainvoke({"parts": ["lights", "brakes", "tyres"]}))
