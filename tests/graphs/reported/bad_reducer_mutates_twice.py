"""A reducer extends its list in place, and a router's read applies the update a second time.

One late return is recorded and charged twice. The fix is in the schema's reducer.

Report: https://github.com/langchain-ai/langgraph/issues/2550
"""

from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": None, "kind": "reducer_applied_twice"}


def collect(held, new):
    held.extend(new)
    return held


class State(TypedDict, total=False):
    loan: str
    late: Annotated[list, collect]
    letter: str


def record_return(state: State):
    return {"late": [{"loan": state["loan"], "days": 4}]}


def judge(state: State):
    return "suspend" if len(state["late"]) >= 3 else "remind"


def suspend(state: State):
    return {"letter": f"Your card is suspended after {len(state['late'])} late returns."}


def remind(state: State):
    return {"letter": f"Late fees due: {2 * len(state['late'])} euros."}


def build():
    graph = StateGraph(State)
    for node in (record_return, suspend, remind):
        graph.add_node(node)
    graph.add_edge(START, "record_return")
    graph.add_conditional_edges("record_return", judge, ["suspend", "remind"])
    return graph


def run(app):
    return app.invoke({"loan": "L-5512"})
