"""The Command and the conditional edge use the same rule, so only one carrier runs, once."""

import asyncio
from typing import NotRequired, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command

EXPECT = {"faulty": False, "root_cause": None, "kind": "goto_beside_edge"}


class Parcel(TypedDict):
    kilos: int
    carrier: NotRequired[str]


def size_class(p):
    return "heavy" if p["kilos"] > 30 else "light"


LANES = {"heavy": "freight", "light": "courier"}


async def weigh(p: Parcel):
    return Command(goto=LANES[size_class(p)])


def build():
    g = StateGraph(Parcel)
    g.add_node(weigh)
    g.add_node("freight", lambda p: {"carrier": "Pallet line, Tuesday"})
    g.add_node("courier", lambda p: {"carrier": "Bike courier, today"})
    g.add_edge(START, "weigh")
    g.add_conditional_edges("weigh", size_class, LANES)
    return g


def run(app):
    return asyncio.run(app.ainvoke({"kilos": 74}))
