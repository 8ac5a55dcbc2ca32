"""The reply does not parse as one JSON document because JSON Lines was asked for; the next
node reads every line.
"""

import json

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langgraph.graph import START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "unparsed_json_passed_on"}


class Deck(BaseModel):
    topic: str
    lines: str | None = None
    cards: list[dict] = []


def author(d: Deck):
    llm = FakeListChatModel(responses=['{"q": "H2O?", "a": "Water"}\n{"q": "NaCl?", "a": "Salt"}'])
    return {"lines": llm.invoke(f"Flash cards on {d.topic}, one JSON object per line.").content}


def collate(d: Deck):
    return {"cards": [json.loads(line) for line in d.lines.splitlines()]}


def build():
    return StateGraph(Deck).add_sequence([author, collate]).add_edge(START, "author")


def run(app):
    return app.invoke({"topic": "formulae"})
