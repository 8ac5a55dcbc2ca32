"""The join is woken twice but does nothing until both checks are in, so one decision is
recorded.
"""

import operator
from typing import Annotated

from langgraph.graph import START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "join_runs_twice"}


class Application(BaseModel):
    name: str
    employer: str | None = None
    income: int | None = None
    score: int | None = None
    decisions: Annotated[list[str], operator.add] = []


def underwrite(a: Application):
    if a.income is None or a.score is None:
        return {}  # the other branch will wake us again
    return {"decisions": ["approve" if a.income > 30000 and a.score > 650 else "refer"]}


def build():
    g = StateGraph(Application)
    g.add_node("bureau", lambda a: {"score": 712})
    g.add_sequence(
        [
            ("find_employer", lambda a: {"employer": "Northmill"}),
            ("payslips", lambda a: {"income": 41000}),
            ("underwrite", underwrite),
        ]
    )
    g.add_edge(START, "bureau")
    g.add_edge(START, "find_employer")
    g.add_edge("bureau", "underwrite")
    return g


def run(app):
    return app.invoke({"name": "Ivo Brandt"})
