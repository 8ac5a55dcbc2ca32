"""The tool times out twice, and the retry middleware's last attempt returns the real reading."""

import asyncio

from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

EXPECT = {"faulty": False, "root_cause": None, "kind": "exhaustion_as_answer"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


class Gauge:
    attempts = 0

    def read(self):
        self.attempts += 1
        if self.attempts < 3:
            raise TimeoutError("gauge is waking up")
        return 1.84


gauge = Gauge()


@tool
def river_level(station: str) -> str:
    """Read the river level at a station."""
    return f"{station}: {gauge.read()} m"


llm = Playback(
    responses=[
        AIMessage(
            "", tool_calls=[{"name": "river_level", "args": {"station": "Weirside"}, "id": "r1"}]
        ),
        AIMessage("The river stands at 1.84 m at Weirside."),
    ]
)


def build():
    again = ToolRetryMiddleware(max_retries=2, initial_delay=0, jitter=False)
    return create_agent(llm, [river_level], middleware=[again]).builder


def run(app):
    return asyncio.run(app.ainvoke({"messages": [("user", "How high is the river at Weirside?")]}))
