"""The parent node sends a text message and then calls a subgraph that pauses, so the resume
sends the message again.
"""

import asyncio
from typing import TypedDict

from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": True, "root_cause": "通知并确认", "kind": "effect_repeats_on_resume"}

已发短信 = []


class 状态(TypedDict, total=False):
    客户: str
    时段: str


@tool
async def send_sms(to: str, text: str) -> str:
    """给客户发送短信。"""
    已发短信.append((to, text))
    return "已发送"


确认流程 = (
    StateGraph(状态)
    .add_node("选择时段", lambda s: {"时段": interrupt("请选择上门时段")})
    .add_edge(START, "选择时段")
    .compile()
)


async def 通知并确认(s: 状态):
    await send_sms.ainvoke({"to": s["客户"], "text": "您的空调已到货，请预约安装。"})
    return await 确认流程.ainvoke(s)


def build():
    return StateGraph(状态).add_node(通知并确认).add_edge(START, "通知并确认")


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    async def main():
        cfg = {"configurable": {"thread_id": "安装-3"}}
        await app.ainvoke({"客户": "王女士"}, cfg)
        return await app.ainvoke(Command(resume="周六上午"), cfg)

    return asyncio.run(main()), 已发短信
