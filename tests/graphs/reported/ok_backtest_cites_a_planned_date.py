"""In a backtest the sentiment node drops posts written after the trade date. The feed holds later
posts, and the one it keeps names a later date that was already announced.

Healthy twin for https://github.com/TauricResearch/TradingAgents/pull/1224
"""

from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "look_ahead_data"}

FEED = [
    {"posted": "2024-02-27", "text": "Orders are flat. Results are due on 2024-05-09."},
    {"posted": "2024-08-14", "text": "They have won the national grid contract!"},
]
model = GenericFakeChatModel(messages=iter(["Hold until the results on 2024-05-09."]))


class State(TypedDict, total=False):
    ticker: str
    trade_date: str
    posts: list[dict]
    decision: str


@tool
def social_feed(ticker: str) -> list[dict]:
    """Fetch the latest posts about a share."""
    return [dict(post) for post in FEED]


def gather_posts(state: State):
    posts = social_feed.invoke({"ticker": state["ticker"]})
    return {"posts": [post for post in posts if post["posted"] <= state["trade_date"]]}


def decide(state: State):
    chatter = " ".join(post["text"] for post in state["posts"])
    prompt = f"It is {state['trade_date']}. Rate {state['ticker']} from these posts: {chatter}"
    return {"decision": model.invoke(prompt).text}


def build():
    graph = StateGraph(State)
    graph.add_sequence([gather_posts, decide])
    graph.add_edge(START, "gather_posts")
    return graph


def run(app):
    return app.invoke({"ticker": "VOLT", "trade_date": "2024-03-01"})
