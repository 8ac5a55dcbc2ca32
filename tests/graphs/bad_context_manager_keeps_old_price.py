"""A home-made context manager swallows a TypeError, so the valid coupon is never applied and the
full price is charged.
"""

import contextlib
from dataclasses import dataclass
from decimal import Decimal

from langgraph.graph import StateGraph

EXPECT = {"faulty": True, "root_cause": "apply_discount", "kind": "default_after_exception"}


@contextlib.contextmanager
def best_effort():
    try:
        yield
    except Exception:
        pass


@dataclass
class Basket:
    amount: Decimal
    coupon: str
    receipt: str = ""


COUPONS = {"SPRING20": 0.2}


def apply_discount(state: Basket):
    amount = state.amount
    with best_effort():
        amount -= amount * COUPONS[state.coupon]
    return {"amount": amount}


def charge(state: Basket):
    return {"receipt": f"Charged {state.amount} with coupon {state.coupon}"}


def build():
    flow = StateGraph(Basket)
    flow.add_sequence([apply_discount, charge])
    flow.set_entry_point("apply_discount")
    return flow


def run(app):
    return app.invoke({"amount": Decimal("150.00"), "coupon": "SPRING20"})
