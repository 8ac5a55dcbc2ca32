"""`trim_messages` without `start_on` builds a window that opens with a tool result, which the
provider rejects.
"""

from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, trim_messages
from langgraph.graph import END, START, MessagesState, StateGraph

EXPECT = {"faulty": True, "root_cause": "shorten", "kind": "orphaned_tool_reply"}


class Thread(MessagesState):
    window: list


class Strict(FakeListChatModel):
    def _call(self, messages, *args, **kwargs):
        seen = set()
        for message in messages:
            seen.update(c["id"] for c in getattr(message, "tool_calls", ()))
            if isinstance(message, ToolMessage) and message.tool_call_id not in seen:
                raise RuntimeError("unexpected tool_use_id found in tool_result blocks")
        return super()._call(messages, *args, **kwargs)


def shorten(state: Thread):
    return {
        "window": trim_messages(state["messages"], max_tokens=3, token_counter=len, strategy="last")
    }


def reply(state: Thread):
    return {"messages": [Strict(responses=["Yes, it is renewable."]).invoke(state["window"])]}


HISTORY = [
    HumanMessage("When is my book due?"),
    AIMessage("", tool_calls=[{"name": "loans", "args": {}, "id": "l1"}]),
    ToolMessage("Middlemarch, due 9 May, renewable", tool_call_id="l1"),
    AIMessage("On 9 May."),
    HumanMessage("Can I renew it?"),
]


def build():
    flow = StateGraph(Thread)
    flow.add_node("shorten", shorten)
    flow.add_node("reply", reply)
    flow.add_edge(START, "shorten")
    flow.add_edge("shorten", "reply")
    flow.add_edge("reply", END)
    return flow


def run(app):
    return app.invoke({"messages": HISTORY})
