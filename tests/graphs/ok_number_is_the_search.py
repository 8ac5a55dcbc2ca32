"""A single integer rises by one on each pass, but it is the answer being searched for: the
fewest vans that carry the load.
"""

from langgraph.graph import START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "loop_without_progress"}


class Fleet(BaseModel):
    crates: int
    count: int = 0
    order: str | None = None


def build():
    g = StateGraph(Fleet)
    g.add_node("add_van", lambda f: {"count": f.count + 1})
    g.add_node("book", lambda f: {"order": f"{f.count} vans for {f.crates} crates"})
    g.add_edge(START, "add_van")
    return g.add_conditional_edges(
        "add_van", lambda f: f.count * 18 >= f.crates, {True: "book", False: "add_van"}
    )


def run(app):
    return app.invoke({"crates": 83})
