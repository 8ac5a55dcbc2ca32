"""The first draft hits `max_tokens`, so the graph discards it and asks again with a larger
budget.
"""

from typing import TypedDict

from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

EXPECT = {"faulty": False, "root_cause": None, "kind": "cut_off_rewrapped"}


class Toast(TypedDict, total=False):
    budget: int
    speech: str


llm = FakeMessagesListChatModel(
    responses=[
        AIMessage("Friends, raise your", response_metadata={"stop_reason": "max_tokens"}),
        AIMessage(
            "Friends, raise your glasses to Mina and Joe.",
            response_metadata={"stop_reason": "end_turn"},
        ),
    ]
)


def compose(state: Toast):
    draft = llm.invoke("Write a wedding toast.", max_tokens=state["budget"])
    if draft.response_metadata["stop_reason"] == "max_tokens":
        return Command(update={"budget": state["budget"] * 8}, goto="compose")
    return Command(update={"speech": draft.content}, goto=END)


def build():
    flow = StateGraph(Toast)
    flow.add_node(compose)
    flow.add_edge(START, "compose")
    return flow


def run(app):
    return app.invoke({"budget": 4})
