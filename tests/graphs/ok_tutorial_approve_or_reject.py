"""A person rejects a proposed action at an interrupt, and Command routes the run to the
cancellation.
"""

from typing import Literal, TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class State(TypedDict, total=False):
    action: str
    status: str


CONFIG = {"configurable": {"thread_id": "t-49"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def approval(state: State) -> Command[Literal["proceed", "cancel"]]:
    return Command(goto="proceed" if interrupt({"approve": state["action"]}) else "cancel")


def proceed(state: State):
    return {"status": "approved"}


def cancel(state: State):
    return {"status": "rejected"}


def build():
    graph = StateGraph(State)
    graph.add_sequence([approval])
    graph.add_edge(START, "approval")
    graph.add_node(proceed)
    graph.add_node(cancel)
    graph.add_edge("proceed", END)
    graph.add_edge("cancel", END)
    return graph


def run(app):
    return app.invoke({"action": "Order 40 chairs", "status": "pending"}, CONFIG), app.invoke(
        Command(resume=False), CONFIG
    )
