"""The return type is a union of two shapes; the node returns all of the second, and the router
sends it to the node that reads that shape.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "promised_key_missing"}


class 快递(TypedDict):
    方式: str
    运单号: str


class 自提(TypedDict):
    方式: str
    取件码: str


class 订单(TypedDict, total=False):
    公里: int
    方式: str
    运单号: str
    取件码: str
    通知: str


def 安排(s: 订单) -> 快递 | 自提:
    if s["公里"] > 2:
        return {"方式": "快递", "运单号": "YT2041"}
    return {"方式": "自提", "取件码": "6-318"}


def build():
    g = StateGraph(订单).add_node(安排).add_edge(START, "安排")
    g.add_node("快递", lambda s: {"通知": f"运单号 {s['运单号']}"})
    g.add_node("自提", lambda s: {"通知": f"请凭 {s['取件码']} 到店取货"})
    return g.add_conditional_edges("安排", lambda s: s["方式"], ["快递", "自提"])


def run(app):
    return app.invoke({"公里": 1})
