"""チェックポインタ付きのチャットボット。同じスレッドでは名前を覚えており、別のスレッドでは正しく「知らない」と答える。"""

from typing import Annotated, TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph, add_messages

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class State(TypedDict, total=False):
    messages: Annotated[list, add_messages]


CONFIG = {"configurable": {"thread_id": "t-56"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


model = GenericFakeChatModel(
    messages=iter(
        [
            "はじめまして、さくらさん。",
            "さくらさんですね。",
            "すみません、まだお名前を伺っていません。",
        ]
    )
)


def chatbot(state: State):
    return {"messages": [model.invoke(state["messages"])]}


def build():
    graph = StateGraph(State)
    graph.add_node("chatbot", chatbot)
    graph.add_edge(START, "chatbot")
    return graph


def run(app):
    other = {"configurable": {"thread_id": "betsu"}}
    turns = [("さくらです。", CONFIG), ("私の名前は？", CONFIG), ("私の名前は？", other)]
    return [app.invoke({"messages": [("user", text)]}, config) for text, config in turns]
