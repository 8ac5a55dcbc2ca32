"""The main host refuses the connection, and the mirror returns the same real data."""

from typing import TypedDict

import httpx
from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "nested_tool_failure"}


class 状态(TypedDict, total=False):
    城市: str
    气温: int
    播报: str


def 服务(request):
    if request.url.host == "zhu.test":
        raise httpx.ConnectError("连接被拒绝", request=request)
    return httpx.Response(200, json={"temp": 23})


def 查天气(state: 状态):
    with httpx.Client(transport=httpx.MockTransport(服务)) as client:
        try:
            响应 = client.get("https://zhu.test/now", params={"city": state["城市"]})
        except httpx.TransportError:
            响应 = client.get("https://bei.test/now", params={"city": state["城市"]})
    return {"气温": 响应.raise_for_status().json()["temp"]}


def 播报天气(state: 状态):
    return {"播报": f"{state['城市']}现在{state['气温']}度。"}


def build():
    flow = StateGraph(状态)
    flow.add_node("查天气", 查天气)
    flow.add_node("播报天气", 播报天气)
    flow.add_edge(START, "查天气")
    flow.add_edge("查天气", "播报天气")
    flow.add_edge("播报天气", END)
    return flow


def run(app):
    return app.invoke({"城市": "成都"})
