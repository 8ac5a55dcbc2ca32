"""The stock query times out and is read as zero, so a full reorder is placed for an item that
may be in stock.
"""

from typing import TypedDict

import httpx
from langgraph.graph import StateGraph

EXPECT = {"faulty": True, "root_cause": "查库存", "kind": "default_after_exception"}


class 状态(TypedDict, total=False):
    商品: str
    库存: int
    采购单: str


def 仓库接口(request):
    raise httpx.ReadTimeout("读取超时", request=request)


def 查库存(state: 状态):
    with httpx.Client(transport=httpx.MockTransport(仓库接口)) as client:
        try:
            数量 = client.get("https://cangku.test/stock", params={"sku": state["商品"]}).json()[
                "qty"
            ]
        except httpx.HTTPError:
            数量 = 0
    return {"库存": 数量}


def 下单(state: 状态):
    return {"采购单": f"现有库存{state['库存']}件，已订购{500 - state['库存']}件。"}


def build():
    workflow = StateGraph(状态)
    workflow.add_sequence([查库存, 下单])
    workflow.set_entry_point("查库存")
    return workflow


def run(app):
    return app.invoke({"商品": "保温杯"})
