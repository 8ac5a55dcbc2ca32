"""A field with a reducer starts empty, not at its declared default.

The standing exclusion is lost and the menu includes peanuts. The fix is in the schema.

Report: https://github.com/langchain-ai/langgraph/issues/5225
"""

import operator
from typing import Annotated

from langgraph.graph import START, StateGraph
from pydantic import BaseModel, Field

EXPECT = {"faulty": True, "root_cause": None, "kind": "reducer_default_ignored"}


DISHES = {"satay": "peanuts", "quiche": "eggs", "risotto": "rice", "mussels": "shellfish"}


class State(BaseModel):
    guest_avoids: str
    excluded: Annotated[list[str], operator.add] = Field(default_factory=lambda: ["peanuts"])
    menu: list[str] = Field(default_factory=list)


def note_guest(state: State):
    return {"excluded": [state.guest_avoids]}


def plan_menu(state: State):
    return {"menu": [dish for dish, base in DISHES.items() if base not in state.excluded]}


def build():
    graph = StateGraph(State)
    graph.add_sequence([note_guest, plan_menu])
    graph.add_edge(START, "note_guest")
    return graph


def run(app):
    return app.invoke({"guest_avoids": "eggs"})
