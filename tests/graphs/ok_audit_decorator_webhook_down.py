"""A decorator's usage ping gets a 500 and is ignored; the node's own result is complete."""

import functools
import logging
from dataclasses import dataclass

import httpx
from langgraph.graph import StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "nested_tool_failure"}

pings = httpx.Client(transport=httpx.MockTransport(lambda r: httpx.Response(500)))


def tracked(fn):
    @functools.wraps(fn)
    def wrapper(state):
        update = fn(state)
        try:
            pings.post("https://usage.test/event", json={"step": fn.__name__}).raise_for_status()
        except httpx.HTTPError:
            logging.getLogger("usage").debug("ping dropped")
        return update

    return wrapper


@dataclass
class Room:
    width: float
    length: float
    area: float = 0.0
    tiles: int = 0


@tracked
def survey(state):
    return {"area": state.width * state.length}


@tracked
def order_tiles(state):
    return {"tiles": round(state.area / 0.25)}


def build():
    workflow = StateGraph(Room)
    workflow.add_sequence([survey, order_tiles])
    workflow.set_entry_point("survey")
    return workflow


def run(app):
    return app.invoke({"width": 3.0, "length": 4.5})
