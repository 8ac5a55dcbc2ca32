"""The supervisor hands off to two specialists in one turn. Each call runs as its own task and only
one handoff leaves the subgraph, so the trip is confirmed with one of its two reservations.

Report: https://github.com/langchain-ai/langgraph-supervisor-py/issues/230
"""

import operator
import threading
from typing import Annotated

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send

EXPECT = {"faulty": True, "root_cause": "supervisor", "kind": "parallel_handoff_dropped"}
# Otherwise the first handoff may cancel the second before it starts.
BOTH_RUNNING = threading.Barrier(2)


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


class State(MessagesState):
    bookings: Annotated[list[str], operator.add]
    itinerary: str


@tool
def transfer_to_rail(city: str) -> Command:
    """Hand over to the rail desk."""
    BOTH_RUNNING.wait(30)
    return Command(graph=Command.PARENT, goto=[Send("rail", {"city": city})])


@tool
def transfer_to_lodging(city: str) -> Command:
    """Hand over to the lodging desk."""
    BOTH_RUNNING.wait(30)
    return Command(graph=Command.PARENT, goto=[Send("lodging", {"city": city})])


calls = [
    {"name": "transfer_to_rail", "args": {"city": "Ghent"}, "id": "call-1"},
    {"name": "transfer_to_lodging", "args": {"city": "Ghent"}, "id": "call-2"},
]
model = Scripted(messages=iter([AIMessage("", tool_calls=calls)]))


def rail(task: dict):
    return {"bookings": [f"the 08:15 train to {task['city']}"]}


def lodging(task: dict):
    return {"bookings": [f"one night at the Quay Inn, {task['city']}"]}


def confirm(state: State):
    return {"itinerary": f"Your trip is booked. Reservations made: {len(state['bookings'])}."}


def build():
    supervisor = create_agent(model, [transfer_to_rail, transfer_to_lodging])
    graph = StateGraph(State)
    graph.add_node("supervisor", supervisor, destinations=("rail", "lodging"))
    graph.add_node(rail)
    graph.add_node(lodging)
    graph.add_node(confirm)
    graph.add_edge(START, "supervisor")
    graph.add_edge("rail", "confirm")
    graph.add_edge("lodging", "confirm")
    return graph


def run(app):
    request = HumanMessage("Book me a train to Ghent and a hotel there.")
    return app.invoke({"messages": [request]})["itinerary"]
