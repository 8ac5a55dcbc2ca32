"""A node POSTs a work order and then asks for its priority; the resume reruns the POST and
books a second engineer.
"""

import json
from typing import TypedDict

import httpx
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": True, "root_cause": "escalate", "kind": "effect_repeats_on_resume"}


class State(TypedDict, total=False):
    fault: str
    order: int
    priority: str
    receipt: str


CONFIG = {"configurable": {"thread_id": "t-6"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


ORDERS = []


def desk(request):
    ORDERS.append(json.loads(request.content))
    return httpx.Response(201, json={"number": 500 + len(ORDERS)})


client = httpx.Client(transport=httpx.MockTransport(desk), base_url="https://desk.test")


def escalate(state: State):
    number = client.post("/work-orders", json={"title": state["fault"]}).json()["number"]
    priority = interrupt({"question": "Which priority?", "choices": ["low", "high"]})
    return {"order": number, "priority": priority}


def acknowledge(state: State):
    return {"receipt": f"Work order {state['order']} has {state['priority']} priority."}


def build():
    graph = StateGraph(State)
    graph.add_node("escalate", escalate)
    graph.add_node("acknowledge", acknowledge)
    graph.add_edge(START, "escalate")
    graph.add_edge("escalate", "acknowledge")
    return graph


def run(app):
    app.invoke({"fault": "The lift in block C is slow."}, CONFIG)
    return app.invoke(Command(resume="high"), CONFIG), ORDERS
