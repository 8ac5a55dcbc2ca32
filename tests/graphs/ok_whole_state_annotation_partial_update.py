"""The nodes are annotated with the whole state, as tutorials do, and return partial updates;
each key is set before it is read.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "promised_key_missing"}


class Essay(TypedDict):
    text: str
    words: int
    minutes: int
    byline: str


def count(e: Essay) -> Essay:
    return {"words": len(e["text"].split())}


def time_it(e: Essay) -> Essay:
    return {"minutes": max(1, e["words"] // 200)}


def byline(e: Essay) -> Essay:
    return {"byline": f"{e['words']} words, {e['minutes']} min read"}


def build():
    return StateGraph(Essay).add_sequence([count, time_it, byline]).add_edge(START, "count")


def run(app):
    return app.invoke({"text": "Rivers carve valleys slowly and then all at once."})
