"""Cutting the history strands a tool result, but the next node removes it before the model is
called.
"""

from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langgraph.graph import END, START, MessagesState, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "orphaned_tool_reply"}


def cut(state: MessagesState):
    return {"messages": [RemoveMessage(id=m.id) for m in state["messages"][:-3]]}


def sweep(state: MessagesState):
    known = {c["id"] for m in state["messages"] if isinstance(m, AIMessage) for c in m.tool_calls}
    strays = [
        m for m in state["messages"] if isinstance(m, ToolMessage) and m.tool_call_id not in known
    ]
    return {"messages": [RemoveMessage(id=m.id) for m in strays]}


def reply(state: MessagesState):
    llm = FakeListChatModel(responses=["Put it out on Wednesday evening, then."])
    return {"messages": [llm.invoke(state["messages"])]}


HISTORY = [
    HumanMessage("When is glass collected?"),
    AIMessage("", tool_calls=[{"name": "bin_day", "args": {"kind": "glass"}, "id": "g1"}]),
    ToolMessage("Thursday 06:00", tool_call_id="g1"),
    AIMessage("Glass is collected on Thursday at six in the morning."),
    HumanMessage("When should I put the box out?"),
]


def build():
    workflow = StateGraph(MessagesState)
    workflow.add_node("cut", cut)
    workflow.add_node("sweep", sweep)
    workflow.add_node("reply", reply)
    workflow.add_edge(START, "cut")
    workflow.add_edge("cut", "sweep")
    workflow.add_edge("sweep", "reply")
    workflow.add_edge("reply", END)
    return workflow


def run(app):
    return app.invoke({"messages": HISTORY})
