"""After the resume the pending list is emptied, but its items have moved to applied, so
nothing is lost.
"""

import asyncio
from dataclasses import dataclass, field

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "overwritten_after_resume"}


@dataclass
class Patching:
    host: str
    pending: list[str] = field(default_factory=list)
    applied: list[str] = field(default_factory=list)


async def scan(p: Patching):
    return {"pending": ["zlib 1.3", "curl 8.9"]}


async def install(p: Patching):
    return {"applied": p.applied + p.pending, "pending": []}


def build():
    return StateGraph(Patching).add_sequence([scan, install]).add_edge(START, "scan")


def COMPILE():
    return {"checkpointer": InMemorySaver(), "interrupt_before": ["install"]}


def run(app):
    async def main():
        cfg = {"configurable": {"thread_id": "fleet"}}
        await app.ainvoke({"host": "build-2"}, cfg)
        return await app.ainvoke(None, cfg)

    return asyncio.run(main())
