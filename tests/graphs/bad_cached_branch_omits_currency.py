"""The return type promises an amount and a currency, but the cached branch gives only the
amount, so a fare in yen is shown in dollars.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "quote_fare", "kind": "promised_key_missing"}


class Fare(TypedDict):
    amount: int
    currency: str


class Trip(TypedDict, total=False):
    route: str
    amount: int
    currency: str
    shown: str


CACHE = {"Osaka-Kyoto": (580, "JPY")}


def quote_fare(t: Trip) -> Fare:
    if t["route"] in CACHE:
        return {"amount": CACHE[t["route"]][0]}
    return {"amount": 1200, "currency": "JPY"}


def display(t: Trip):
    return {"shown": f"{t['amount']} {t.get('currency', 'USD')}"}


def build():
    return StateGraph(Trip).add_sequence([quote_fare, display]).add_edge(START, "quote_fare")


def run(app):
    return app.invoke({"route": "Osaka-Kyoto"})
