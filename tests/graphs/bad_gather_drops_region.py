"""One of three regional queries raises inside `gather` and is filtered out, but the sum is sent
as the company total.
"""

import asyncio
from dataclasses import dataclass

from langgraph.graph import StateGraph

EXPECT = {"faulty": True, "root_cause": "pull_sales", "kind": "default_after_exception"}


@dataclass
class Quarter:
    regions: list[str]
    revenue: int = 0
    headline: str = ""


async def region_revenue(region):
    await asyncio.sleep(0)
    if region == "americas":
        raise ConnectionResetError("replica went away")
    return {"emea": 410_000, "apac": 265_000}[region]


async def pull_sales(state: Quarter):
    parts = await asyncio.gather(*map(region_revenue, state.regions), return_exceptions=True)
    return {"revenue": sum(p for p in parts if not isinstance(p, Exception))}


async def brief_board(state: Quarter):
    return {"headline": f"Revenue across all {len(state.regions)} regions was ${state.revenue:,}."}


def build():
    flow = StateGraph(Quarter)
    flow.add_sequence([pull_sales, brief_board])
    flow.set_entry_point("pull_sales")
    return flow


def run(app):
    return asyncio.run(app.ainvoke({"regions": ["emea", "americas", "apac"]}))
