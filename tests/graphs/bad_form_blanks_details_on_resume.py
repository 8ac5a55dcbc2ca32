"""The reviewer only confirms, but the node copies every form field from the reply, so the
extracted address is blanked and the label has none.
"""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": True, "root_cause": "confirm_details", "kind": "overwritten_after_resume"}


class State(TypedDict, total=False):
    email: str
    recipient: str
    address: str
    confirmed: bool
    label: str


CONFIG = {"configurable": {"thread_id": "t-21"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def extract(state: State):
    recipient, address = state["email"].removeprefix("Send it to ").split(" at ")
    return {"recipient": recipient, "address": address}


def confirm_details(state: State):
    form = interrupt({"recipient": state["recipient"], "address": state["address"]})
    return {"confirmed": form["confirmed"], "address": form.get("address", "")}


def print_label(state: State):
    return {"label": f"Deliver to {state['recipient']}, {state['address']}"}


def build():
    graph = StateGraph(State)
    graph.add_sequence([extract, confirm_details, print_label])
    graph.add_edge(START, "extract")
    return graph


def run(app):
    app.invoke({"email": "Send it to Ana Reyes at 12 Mill Lane, Leeds"}, CONFIG)
    return app.invoke(Command(resume={"confirmed": True}), CONFIG)
