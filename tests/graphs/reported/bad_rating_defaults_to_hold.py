"""The manager says Sell, but full-width punctuation hides the word from the parser, which returns
its default of Hold.

Report: https://github.com/TauricResearch/TradingAgents/issues/1170
"""

import re
from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "extract_signal", "kind": "parser_default"}

RATINGS = ("Buy", "Hold", "Sell")
DECISION = "Freight rates have halved and the debt falls due in June.\nRating\uff1aSell"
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
