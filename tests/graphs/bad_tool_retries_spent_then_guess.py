"""The retry middleware gives up on the seat map, and the agent names free seats regardless."""

import asyncio

from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

EXPECT = {"faulty": True, "root_cause": "tools", "kind": "exhaustion_as_answer"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@tool
def seat_map(flight: str) -> list[str]:
    """List the free seats on a flight."""
    raise TimeoutError("inventory host did not answer")


llm = Playback(
    responses=[
        AIMessage("", tool_calls=[{"name": "seat_map", "args": {"flight": "QX41"}, "id": "s1"}]),
        AIMessage("Seats 14A and 14B are free, next to each other."),
    ]
)


def build():
    again = ToolRetryMiddleware(max_retries=2, initial_delay=0, jitter=False)
    return create_agent(llm, [seat_map], middleware=[again]).builder


def run(app):
    return asyncio.run(
        app.ainvoke({"messages": [("user", "Are two seats together free on QX41?")]})
    )
