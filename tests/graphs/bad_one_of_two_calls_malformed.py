"""One of two parallel tool calls has malformed arguments and is dropped, yet the user is told
both doors are locked.
"""

import asyncio
from dataclasses import dataclass
from typing import Annotated

from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, StateGraph, add_messages

EXPECT = {"faulty": True, "root_cause": "planner", "kind": "invalid_tool_call"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@tool
def lock_door(door: str) -> str:
    """Lock a door."""
    return f"{door} door locked"


llm = Playback(
    responses=[
        AIMessage(
            "",
            tool_calls=[{"name": "lock_door", "args": {"door": "front"}, "id": "a"}],
            invalid_tool_calls=[
                {
                    "name": "lock_door",
                    "args": "{door: garage}",
                    "id": "b",
                    "error": "Expecting property name",
                }
            ],
        ),
        AIMessage("The front and garage doors are both locked."),
    ]
)


@dataclass
class Home:
    messages: Annotated[list, add_messages]


async def planner(state: Home):
    return {"messages": [await llm.ainvoke(state.messages)]}


async def act(state: Home):
    return {"messages": [await lock_door.ainvoke(c) for c in state.messages[-1].tool_calls]}


def build():
    flow = StateGraph(Home)
    flow.add_sequence([act, planner])
    flow.add_edge(START, "planner")
    flow.add_conditional_edges("planner", lambda s: "act" if s.messages[-1].tool_calls else END)
    return flow


def run(app):
    return asyncio.run(app.ainvoke({"messages": [("user", "Lock the front and garage doors.")]}))
