"""Two parallel tool calls return local Commands, and one later Command takes both to the parent.

Healthy twin for https://github.com/langchain-ai/langgraph/pull/7178
"""

import operator
from typing import Annotated, TypedDict

from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import InjectedToolCallId, tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

EXPECT = {"faulty": False, "root_cause": None, "kind": "parent_command_dropped"}


class State(TypedDict, total=False):
    request: str
    parts: Annotated[list[str], operator.add]
    order: str


class Desk(MessagesState):
    request: str
    parts: Annotated[list[str], operator.add]


@tool
def reserve(part: str, call_id: Annotated[str, InjectedToolCallId]) -> Command:
    """Put a bicycle part on the order."""
    reply = ToolMessage(f"Reserved one {part}.", tool_call_id=call_id)
    update = {"parts": [part], "messages": [reply]}
    return Command(update=update)


def clerk(state: Desk):
    calls = [
        {"name": "reserve", "args": {"part": part}, "id": f"call-{part}"}
        for part in ("chain", "saddle")
    ]
    model = GenericFakeChatModel(messages=iter([AIMessage("", tool_calls=calls)]))
    return {"messages": [model.invoke(state["request"])]}


def hand_over(state: Desk):
    return Command(graph=Command.PARENT, goto="place_order", update={"parts": state["parts"]})


def place_order(state: State):
    return {"order": f"Ordered: {', '.join(state['parts'])}."}


def build():
    desk = StateGraph(Desk)
    desk.add_sequence([clerk, ("tools", ToolNode([reserve])), hand_over])
    desk.add_edge(START, "clerk")
    graph = StateGraph(State)
    graph.add_node("desk", desk.compile(), destinations=("place_order",))
    graph.add_node(place_order)
    graph.add_edge(START, "desk")
    return graph


def run(app):
    return app.invoke({"request": "I need a chain and a saddle."})
