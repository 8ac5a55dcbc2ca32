"""An async router has a helper update the model tier and budget in the state; the update is
lost and the hard question goes to the small model.
"""

import asyncio
from typing import TypedDict

from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": True, "root_cause": "grade_question", "kind": "router_write_lost"}


class Query(TypedDict, total=False):
    question: str
    hardness: float
    tier: str
    budget: int
    served_by: str


def upgrade(q):
    q.update(tier="large", budget=4000)


async def grade_question(q: Query):
    return {"hardness": 0.9 if "prove" in q["question"].lower() else 0.2}


async def choose(q: Query):
    if q["hardness"] > 0.7:
        upgrade(q)
    return q["hardness"] > 0


async def serve(q: Query):
    return {"served_by": f"{q['tier']} model, {q['budget']} tokens"}


def build():
    g = StateGraph(Query).add_node(grade_question).add_node(serve)
    g.add_edge(START, "grade_question")
    return g.add_conditional_edges("grade_question", choose, {True: "serve", False: END})


def run(app):
    return asyncio.run(
        app.ainvoke({"question": "Prove that 91 is composite.", "tier": "small", "budget": 300})
    )
