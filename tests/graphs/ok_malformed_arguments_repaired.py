"""The call's arguments have a trailing comma; a repair node fixes them and the tool runs."""

import json
import re

from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

EXPECT = {"faulty": False, "root_cause": None, "kind": "invalid_tool_call"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@tool
def dim_lights(percent: int) -> str:
    """Dim the lights."""
    return f"Lights at {percent}%"


llm = Playback(
    responses=[
        AIMessage(
            "",
            invalid_tool_calls=[
                {
                    "name": "dim_lights",
                    "args": '{"percent": 30,}',
                    "id": "d1",
                    "error": "trailing comma",
                }
            ],
        ),
        AIMessage("The lights are at 30%."),
    ]
)


def think(state: MessagesState):
    return {"messages": [llm.invoke(state["messages"])]}


def repair(state: MessagesState):
    last = state["messages"][-1]
    calls = [
        {"name": c["name"], "id": c["id"], "args": json.loads(re.sub(r",\s*}", "}", c["args"]))}
        for c in last.invalid_tool_calls
    ]
    return {"messages": [AIMessage(last.content, id=last.id, tool_calls=calls)]}


def route(state: MessagesState):
    return "repair" if state["messages"][-1].invalid_tool_calls else tools_condition(state)


def build():
    flow = StateGraph(MessagesState)
    flow.add_sequence([repair, ("tools", ToolNode([dim_lights])), think])
    flow.add_edge(START, "think")
    flow.add_conditional_edges("think", route)
    return flow


def run(app):
    return app.invoke({"messages": [("user", "Dim the lights to 30 percent.")]})
