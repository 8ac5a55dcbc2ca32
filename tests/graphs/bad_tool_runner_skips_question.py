"""A hand-written tool runner catches everything, including the pause in ask_guest, so the
model orders without the guest's answer.
"""

from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import interrupt

EXPECT = {"faulty": True, "root_cause": "run_tools", "kind": "interrupt_swallowed"}


@tool
def ask_guest(question: str) -> str:
    """Put a question to the guest."""
    return interrupt(question)


class Runner:
    def __init__(self, *tools):
        self.tools = {t.name: t for t in tools}

    def __call__(self, state: MessagesState):
        replies = []
        for call in state["messages"][-1].tool_calls:
            try:
                text = self.tools[call["name"]].invoke(call["args"])
            except Exception:
                text = "Nothing to add."
            replies.append(ToolMessage(text, tool_call_id=call["id"]))
        return {"messages": replies}


def build():
    llm = FakeMessagesListChatModel(
        responses=[
            AIMessage(
                "",
                tool_calls=[
                    {"name": "ask_guest", "args": {"question": "Any allergies?"}, "id": "q1"}
                ],
            ),
            AIMessage("I ordered the peanut satay for you."),
        ]
    )
    g = StateGraph(MessagesState)
    g.add_node("waiter", lambda s: {"messages": [llm.invoke(s["messages"])]})
    g.add_node("run_tools", Runner(ask_guest))
    g.add_edge(START, "waiter")
    g.add_conditional_edges(
        "waiter", lambda s: "run_tools" if s["messages"][-1].tool_calls else END
    )
    return g.add_edge("run_tools", "waiter")


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    return app.invoke(
        {"messages": [HumanMessage("Pick a starter for me.")]},
        {"configurable": {"thread_id": "t9"}},
    )
