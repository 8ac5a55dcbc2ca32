"""The agent uses its whole allowance of two tool calls and needs no more to answer."""

from langchain.agents import create_agent
from langchain.agents.middleware import ToolCallLimitMiddleware
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

EXPECT = {"faulty": False, "root_cause": None, "kind": "exhaustion_as_answer"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@tool
def peak_height(name: str) -> str:
    """Give a mountain's height."""
    return {"Eiger": "3967 m", "Jungfrau": "4158 m"}[name]


turns = [
    AIMessage("", tool_calls=[{"name": "peak_height", "args": {"name": n}, "id": n}])
    for n in ("Eiger", "Jungfrau")
]
llm = Playback(responses=[*turns, AIMessage("The Jungfrau is higher: 4158 m against 3967 m.")])


def build():
    cap = ToolCallLimitMiddleware(run_limit=2, exit_behavior="end")
    return create_agent(llm, [peak_height], middleware=[cap]).builder


def run(app):
    return app.invoke({"messages": [("user", "Which is higher, the Eiger or the Jungfrau?")]})
