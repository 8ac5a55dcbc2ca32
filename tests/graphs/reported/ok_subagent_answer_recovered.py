"""A subagent gives its findings beside a last tool call and then ends with an empty message. The
delegating tool forwards the last message that has text, so nothing is lost.

Healthy twin for https://github.com/langchain-ai/deepagents/issues/2857
"""

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool

EXPECT = {"faulty": False, "root_cause": None, "kind": "subagent_last_message_empty"}


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@tool
def tick_off(item: str) -> str:
    """Mark an item on the work list as done."""
    return f"Ticked off: {item}."


finding = "Clause 14 lets the landlord raise the rent by 12% a year."
tick = {"name": "tick_off", "args": {"item": "read the lease"}, "id": "call-2"}
reader = create_agent(
    Scripted(messages=iter([AIMessage(finding, tool_calls=[tick]), AIMessage("")])), [tick_off]
)


@tool
def delegate(task: str) -> str:
    """Give a task to the contract reader."""
    messages = reader.invoke({"messages": [HumanMessage(task)]})["messages"]
    return next(m.text for m in reversed(messages) if m.type == "ai" and m.text)


call = {"name": "delegate", "args": {"task": "List the risks in the shop lease."}, "id": "call-1"}
answer = "Renegotiate clause 14 first: it allows a 12% rent rise every year."
lead = Scripted(messages=iter([AIMessage("", tool_calls=[call]), answer]))


def build():
    return create_agent(lead, [delegate]).builder


def run(app):
    return app.invoke({"messages": [HumanMessage("Is the shop lease safe to sign?")]})
