"""`except: pass` moves on to the next number format; a later one fits, and the node would
raise if none did.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class State(TypedDict, total=False):
    cell: str
    value: float
    line: str


def read_cell(state: State):
    value = None
    for convert in (int, float, lambda text: float(text.replace(",", "."))):
        try:
            value = convert(state["cell"])
            break
        except ValueError:
            pass
    if value is None:
        raise ValueError(f"not a number: {state['cell']}")
    return {"value": value}


def describe(state: State):
    return {"line": f"Rainfall was {state['value']} mm."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([read_cell, describe])
    graph.add_edge(START, "read_cell")
    return graph


def run(app):
    return app.invoke({"cell": "12,5"})
