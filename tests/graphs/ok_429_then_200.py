"""The first request is rate limited and the second returns the real departure."""

import asyncio
from typing import TypedDict

import httpx
from langgraph.graph import StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "nested_tool_failure"}


class Trip(TypedDict, total=False):
    stop: str
    departure: str
    notice: str


replies = iter(
    [httpx.Response(429, headers={"retry-after": "0"}), httpx.Response(200, json={"next": "08:42"})]
)


async def timetable(state: Trip):
    async with httpx.AsyncClient(transport=httpx.MockTransport(lambda r: next(replies))) as client:
        for attempt in range(3):
            try:
                response = await client.get(f"https://buses.test/{state['stop']}")
                response.raise_for_status()
                return {"departure": response.json()["next"]}
            except httpx.HTTPStatusError as err:
                if attempt == 2:
                    raise
                await asyncio.sleep(int(err.response.headers["retry-after"]))


async def announce(state: Trip):
    return {"notice": f"The next bus leaves at {state['departure']}."}


def build():
    builder = StateGraph(Trip)
    builder.add_sequence([timetable, announce])
    builder.set_entry_point("timetable")
    return builder


def run(app):
    return asyncio.run(app.ainvoke({"stop": "mill-lane"}))
