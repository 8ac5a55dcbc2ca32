"""The caller edits the paused subgraph's own checkpoint, so the corrected print run is used.

Healthy twin for https://github.com/langchain-ai/langgraph/issues/4748
"""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "subgraph_progress_lost"}


class State(TypedDict, total=False):
    title: str
    copies: int
    proof: str
    job: str


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def take_order(state: State):
    return {"copies": 500}


def make_proof(state: State):
    return {"proof": f"Proof of {state['title']}"}


def start_press(state: State):
    return {"job": f"Printing {state['copies']} copies of {state['title']}."}


def build():
    shop = StateGraph(State)
    shop.add_sequence([make_proof, start_press])
    shop.add_edge(START, "make_proof")
    graph = StateGraph(State)
    graph.add_sequence([take_order, ("shop", shop.compile(interrupt_before=["start_press"]))])
    graph.add_edge(START, "take_order")
    return graph


def run(app):
    config = {"configurable": {"thread_id": "press"}}
    app.invoke({"title": "Tide Tables"}, config)
    paused = app.get_state(config, subgraphs=True).tasks[0].state
    app.update_state(paused.config, {"copies": 50})
    return app.invoke(None, config)
