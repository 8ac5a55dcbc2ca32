"""The watch-list service answers 503 and nobody checks the status, so the missing matches clear
the payee.
"""

import asyncio
from typing import TypedDict

import httpx
from langgraph.graph import StateGraph

EXPECT = {"faulty": True, "root_cause": "screen_party", "kind": "nested_tool_failure"}


class Transfer(TypedDict, total=False):
    payee: str
    matches: int
    decision: str


transport = httpx.MockTransport(lambda request: httpx.Response(503, json={"detail": "maintenance"}))


async def screen_party(state: Transfer):
    async with httpx.AsyncClient(transport=transport, base_url="https://watchlist.test") as client:
        reply = await client.get("/v2/match", params={"name": state["payee"]})
    return {"matches": len(reply.json().get("hits", []))}


async def decide(state: Transfer):
    return {
        "decision": "hold for review" if state["matches"] else f"release funds to {state['payee']}"
    }


def build():
    flow = StateGraph(Transfer)
    flow.add_sequence([screen_party, decide])
    flow.set_entry_point("screen_party")
    return flow


def run(app):
    return asyncio.run(app.ainvoke({"payee": "Orlo Trading"}))
