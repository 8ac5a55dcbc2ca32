"""The manager weighs Buy and Sell and then says Hold. The parser reads that correctly, although it
equals the default.

Healthy twin for https://github.com/TauricResearch/TradingAgents/issues/1170
"""

import re
from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "parser_default"}

RATINGS = ("Buy", "Hold", "Sell")
DECISION = "Too much debt for a Buy, and too cheap for a Sell.\nRating: Hold"
model = GenericFakeChatModel(messages=iter([DECISION]))


class State(TypedDict, total=False):
    ticker: str
    shares: int
    decision: str
    signal: str
    shares_after: int


def manager(state: State):
    return {"decision": model.invoke(f"Rate {state['ticker']} and give your reasons.").text}


def extract_signal(state: State):
    if label := re.search(r"Rating: *(Buy|Hold|Sell)", state["decision"]):
        return {"signal": label[1]}
    for word in state["decision"].split():
        if word.strip("*.,") in RATINGS:
            return {"signal": word.strip("*.,")}
    return {"signal": "Hold"}


def rebalance(state: State):
    factor = {"Buy": 2, "Hold": 1, "Sell": 0}[state["signal"]]
    return {"shares_after": state["shares"] * factor}


def build():
    graph = StateGraph(State)
    graph.add_sequence([manager, extract_signal, rebalance])
    graph.add_edge(START, "manager")
    return graph


def run(app):
    return app.invoke({"ticker": "KEEL", "shares": 300})
