"""A catch-all decorator on every node also catches interrupt(), so the dose is dispensed
without the pharmacist being asked.
"""

import functools
import logging
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

EXPECT = {"faulty": True, "root_cause": "pharmacist_check", "kind": "interrupt_swallowed"}


class State(TypedDict, total=False):
    weight: int
    dose: int
    label: str


CONFIG = {"configurable": {"thread_id": "t-9"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def resilient(node):
    @functools.wraps(node)
    def wrapper(state):
        try:
            return node(state)
        except Exception:
            logging.getLogger(__name__).debug("skipping %s", node.__name__)
            return {}

    return wrapper


@resilient
def calculate(state: State):
    return {"dose": state["weight"] * 15}


@resilient
def pharmacist_check(state: State):
    return {"dose": interrupt({"confirm_dose": state["dose"]})}


@resilient
def dispense(state: State):
    return {"label": f"Take {state['dose']} mg twice a day."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([calculate, pharmacist_check, dispense])
    graph.add_edge(START, "calculate")
    return graph


def run(app):
    return app.invoke({"weight": 32}, CONFIG)
