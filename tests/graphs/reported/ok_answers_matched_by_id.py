"""The tools also change order on resume, but each has its own task, so the answers find them.

Healthy twin for https://github.com/langchain-ai/langgraph/issues/6533
"""

import asyncio

from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Send, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "resume_value_misrouted"}


DECISIONS = {"Delete the mailbox?": True, "Delete the drive?": False}
LATENCY = {"mailbox": 0.0, "drive": 0.0}


@tool
async def delete_mailbox(user: str) -> str:
    """Delete a leaver's mailbox, if approved."""
    await asyncio.sleep(LATENCY["mailbox"])
    return f"Mailbox of {user} {'deleted' if interrupt('Delete the mailbox?') else 'kept'}."


@tool
async def delete_drive(user: str) -> str:
    """Delete a leaver's drive, if approved."""
    await asyncio.sleep(LATENCY["drive"])
    return f"Drive of {user} {'deleted' if interrupt('Delete the drive?') else 'kept'}."


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def plan(state: MessagesState):
    calls = [
        {"name": name, "args": {"user": "pia"}, "id": f"call-{name}"}
        for name in ("delete_mailbox", "delete_drive")
    ]
    model = GenericFakeChatModel(messages=iter([AIMessage("", tool_calls=calls)]))
    return {"messages": [model.invoke(state["messages"])]}


def dispatch(state: MessagesState):
    return [Send("tools", [call]) for call in state["messages"][-1].tool_calls]


def report(state: MessagesState):
    return {"messages": [AIMessage(" ".join(m.content for m in state["messages"][-2:]))]}


def build():
    graph = StateGraph(MessagesState)
    graph.add_node(plan)
    graph.add_sequence([("tools", ToolNode([delete_mailbox, delete_drive])), report])
    graph.add_edge(START, "plan")
    graph.add_conditional_edges("plan", dispatch, ["tools"])
    return graph


async def converse(app):
    config = {"configurable": {"thread_id": "leaver"}}
    LATENCY.update(mailbox=0.0, drive=0.2)
    result = await app.ainvoke({"messages": [("user", "Close Pia's accounts.")]}, config)
    LATENCY.update(mailbox=0.2, drive=0.0)
    asked = []
    while pauses := result.get("__interrupt__"):
        asked += sorted(pause.value for pause in pauses)
        answers = {pause.id: DECISIONS[pause.value] for pause in pauses}
        result = await app.ainvoke(Command(resume=answers), config)
    return asked, result


def run(app):
    return asyncio.run(converse(app))
