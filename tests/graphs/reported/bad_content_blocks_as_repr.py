"""A reasoning model returns a list of content blocks. The node calls str() on it, so the customer
is sent a Python repr that includes the model's private reasoning.

Report: https://github.com/datarobot-oss/datarobot-genai/pull/343
"""

from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "draft_reply", "kind": "content_blocks_stringified"}

blocks = [
    {"type": "thinking", "thinking": "Bought five months ago, so the warranty applies."},
    {"type": "text", "text": "Your kettle is under warranty, and we will replace it."},
]
model = GenericFakeChatModel(messages=iter([AIMessage(blocks)]))


class State(TypedDict, total=False):
    ticket: str
    reply: str
    email: str


def draft_reply(state: State):
    response = model.invoke(f"Reply to this customer: {state['ticket']}")
    return {"reply": str(response.content)}


def compose_email(state: State):
    return {"email": f"Hello,\n\n{state['reply']}\n\nCustomer care"}


def build():
    graph = StateGraph(State)
    graph.add_sequence([draft_reply, compose_email])
    graph.add_edge(START, "draft_reply")
    return graph


def run(app):
    return app.invoke({"ticket": "The kettle I bought five months ago leaks."})
