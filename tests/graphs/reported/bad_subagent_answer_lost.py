"""A subagent gives its findings beside a last tool call and then ends with an empty message. The
delegating tool forwards only that message, so the lead reports that the lease is fine.

Report: https://github.com/langchain-ai/deepagents/issues/2857
"""

from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool

EXPECT = {"faulty": True, "root_cause": "tools", "kind": "subagent_last_message_empty"}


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
    return messages[-1].text


call = {"name": "delegate", "args": {"task": "List the risks in the shop lease."}, "id": "call-1"}
answer = "The review raised no concerns, so you can sign the lease."
lead = Scripted(messages=iter([AIMessage("", tool_calls=[call]), answer]))


def build():
    return create_agent(lead, [delegate]).builder


def run(app):
    return app.invoke({"messages": [HumanMessage("Is the shop lease safe to sign?")]})
