"""The dialogue is a list of dicts without a reducer; retrieval returns only its own entry, so
the answer is written without the user's question.
"""

import asyncio
from typing import TypedDict

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "检索", "kind": "history_overwritten"}


class 会话(TypedDict):
    对话: list[dict]


async def 检索(s: 会话):
    return {"对话": [{"role": "system", "content": "资料：图书馆周一闭馆，其余每天九点开门。"}]}


async def 回答(s: 会话):
    有问题 = any(m["role"] == "user" for m in s["对话"])
    模型 = FakeListChatModel(responses=["周一闭馆。" if 有问题 else "您好，请问想了解什么？"])
    回复 = await 模型.ainvoke(s["对话"])
    return {"对话": s["对话"] + [{"role": "assistant", "content": 回复.content}]}


def build():
    return StateGraph(会话).add_sequence([检索, 回答]).add_edge(START, "检索")


def run(app):
    return asyncio.run(
        app.ainvoke(
            {
                "对话": [
                    {"role": "system", "content": "你是图书馆助手。"},
                    {"role": "user", "content": "周一开门吗？"},
                ]
            }
        )
    )
