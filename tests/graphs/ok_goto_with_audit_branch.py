"""Triage picks a desk with Command, and a static edge deliberately feeds the audit trail
whichever desk is picked.
"""

import operator
from typing import Annotated, Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command

EXPECT = {"faulty": False, "root_cause": None, "kind": "goto_beside_edge"}


class State(TypedDict, total=False):
    ticket: str
    desk: str
    reply: str
    audit: Annotated[list[str], operator.add]


def triage(state: State) -> Command[Literal["billing", "technical"]]:
    desk = "billing" if "invoice" in state["ticket"] else "technical"
    return Command(goto=desk, update={"desk": desk})


def billing(state: State):
    return {"reply": "A copy of your invoice is on its way."}


def technical(state: State):
    return {"reply": "An engineer will call you today."}


def audit_log(state: State):
    return {"audit": [f"Ticket routed to {state['desk']}."]}


def build():
    graph = StateGraph(State)
    graph.add_sequence([triage, audit_log])
    graph.add_edge(START, "triage")
    graph.add_node(billing)
    graph.add_node(technical)
    return graph


def run(app):
    return app.invoke({"ticket": "Please resend my March invoice."})
