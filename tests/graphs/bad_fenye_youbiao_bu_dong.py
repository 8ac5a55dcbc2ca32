"""The pager never stores the next cursor, so it reads page one five times; only the request
count changes and four orders are missed.
"""

import asyncio
from typing import Literal

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": "翻页", "kind": "loop_without_progress"}

页面 = {"p1": (["单1", "单2"], "p2"), "p2": (["单3", "单4"], "p3"), "p3": (["单5", "单6"], None)}


class 同步(BaseModel):
    游标: str = "p1"
    订单: list[str] = []
    请求数: int = 0


async def 翻页(s: 同步) -> Command[Literal["翻页", "__end__"]]:
    本页, 下一页 = 页面[s.游标]
    更新 = {"订单": sorted({*s.订单, *本页}), "请求数": s.请求数 + 1}
    return Command(update=更新, goto="翻页" if 下一页 and s.请求数 < 4 else END)


def build():
    return StateGraph(同步).add_node(翻页).add_edge(START, "翻页")


def run(app):
    return asyncio.run(app.ainvoke({"游标": "p1"}))
