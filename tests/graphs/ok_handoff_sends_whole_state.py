"""A subgraph hands off with all of its state, which has keys that its parent does not declare."""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.managed import RemainingSteps
from langgraph.types import Command

EXPECT = {"faulty": False, "root_cause": None, "kind": "parent_command"}


class Desk(TypedDict, total=False):
    boat: str
    berth: str


class Clerk(Desk, total=False):
    shift: str
    remaining_steps: RemainingSteps


def hand_off(state: Clerk):
    return Command(graph=Command.PARENT, goto="assign", update={**state, "boat": "Petrel"})


def build():
    clerk = StateGraph(Clerk)
    clerk.add_sequence([("clock_in", lambda state: {"shift": "early"}), hand_off])
    clerk.add_edge(START, "clock_in")
    g = StateGraph(Desk)
    g.add_node("clerk", clerk.compile())
    g.add_edge(START, "clerk")
    g.add_node("assign", lambda state: {"berth": f"B7, for the {state['boat']}"})
    return g


def run(app):
    return app.invoke({"boat": "petrel"})
