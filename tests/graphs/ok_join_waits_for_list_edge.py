"""Uneven branches meet at an edge with a list of sources, so the offer is made once with both
results.
"""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "join_runs_twice"}


class State(TypedDict, total=False):
    applicant: str
    income: int
    score: int
    band: str
    offers: Annotated[list[str], operator.add]


def verify_income(state: State):
    return {"income": 52_000}


def pull_score(state: State):
    return {"score": 731}


def grade(state: State):
    return {"band": "A" if state["score"] > 700 else "B"}


def offer(state: State):
    return {
        "offers": [f"{state['applicant']}: up to {state['income'] * 3} in band {state['band']}."]
    }


def build():
    graph = StateGraph(State)
    graph.add_node("pull_score", pull_score)
    graph.add_node("grade", grade)
    graph.add_edge(START, "pull_score")
    graph.add_edge("pull_score", "grade")
    graph.add_node(verify_income)
    graph.add_node(offer)
    graph.add_edge(START, "verify_income")
    graph.add_edge(["verify_income", "grade"], "offer")
    return graph


def run(app):
    return app.invoke({"applicant": "Ines Duarte"})
