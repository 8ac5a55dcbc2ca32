"""The input schema drops the client's total on purpose; the graph prices the basket itself
before anything reads the total.
"""

from langgraph.graph import START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "input_key_dropped"}


class Basket(BaseModel):
    """All that a client may set. Totals are always computed here."""

    items: list[str]


class Checkout(Basket):
    total: int = 0
    receipt: str = "unpaid"


def price(c: Checkout):
    return {"total": sum({"tea": 4, "mug": 9}[i] for i in c.items)}


def receipt(c: Checkout):
    return {"receipt": f"{len(c.items)} items, {c.total} due"}


def build():
    return (
        StateGraph(Checkout, input_schema=Basket)
        .add_sequence([price, receipt])
        .add_edge(START, "price")
    )


def run(app):
    return app.invoke({"items": ["tea", "mug"], "total": 1})
