"""The tool-call limit blocks the third server check, and the agent reports that all three are
patched.
"""

from langchain.agents import create_agent
from langchain.agents.middleware import ToolCallLimitMiddleware
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

EXPECT = {"faulty": True, "root_cause": "after_model", "kind": "exhaustion_as_answer"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@tool
def patch_level(host: str) -> str:
    """Say whether a server is patched."""
    return f"{host}: {'two patches behind' if host == 'gamma' else 'up to date'}"


turns = [
    AIMessage("", tool_calls=[{"name": "patch_level", "args": {"host": h}, "id": h}])
    for h in ("alpha", "beta", "gamma")
]
llm = Playback(responses=[*turns, AIMessage("Alpha, beta and gamma are all up to date.")])


def build():
    return create_agent(
        llm, [patch_level], middleware=[ToolCallLimitMiddleware(run_limit=2)]
    ).builder


def run(app):
    return app.invoke({"messages": [("user", "Are alpha, beta and gamma patched?")]})
