"""The chat's message list has no reducer, so the second turn's input replaces the saved thread
and the bot forgets the dog's name.
"""

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.messages import AnyMessage, HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": None, "kind": "history_overwritten"}


class Chat(BaseModel):
    messages: list[AnyMessage] = []


def companion(chat: Chat):
    knows = any("Biscuit" in m.content for m in chat.messages)
    llm = FakeListChatModel(
        responses=["Biscuit is a fine name." if knows else "What do you call your dog?"]
    )
    return {"messages": [*chat.messages, llm.invoke(chat.messages)]}


def build():
    return StateGraph(Chat).add_node(companion).add_edge(START, "companion")


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    cfg = {"configurable": {"thread_id": "pets"}}
    for line in ("My dog is Biscuit.", "Write a rhyme with my dog's name."):
        out = app.invoke({"messages": [HumanMessage(line)]}, cfg)
    return out
