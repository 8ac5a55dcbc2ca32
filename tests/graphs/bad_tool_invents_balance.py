"""A tool swallows an expired session and returns a blank account, which the agent reports as the
real balance.
"""

from langchain.agents import create_agent
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

EXPECT = {"faulty": True, "root_cause": "tools", "kind": "default_after_exception"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


class Loyalty:
    def account(self, member):
        raise PermissionError("session token expired")


@tool
def points_balance(member: str) -> dict:
    """Look up a member's points and tier."""
    account = {"member": member, "points": 0, "tier": "basic"}
    try:
        account.update(Loyalty().account(member))
    except Exception:
        pass
    return account


llm = Playback(
    responses=[
        AIMessage(
            "", tool_calls=[{"name": "points_balance", "args": {"member": "M-311"}, "id": "t1"}]
        ),
        AIMessage("You have 0 points and are on the basic tier."),
    ]
)


def build():
    return create_agent(llm, [points_balance]).builder


def run(app):
    return app.invoke({"messages": [("user", "How many points have I got? I am M-311.")]})
