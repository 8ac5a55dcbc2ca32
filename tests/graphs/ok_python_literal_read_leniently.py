"""The reply uses single quotes and so is not JSON, but the next node falls back to
literal_eval and recovers every field.
"""

import ast
import asyncio
import json
from dataclasses import dataclass

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "unparsed_json_passed_on"}


@dataclass
class Search:
    wish: str
    reply: str | None = None
    filters: dict | None = None


LLM = FakeListChatModel(responses=["{'rooms': 3, 'balcony': True, 'city': 'Porto'}"])


async def interpret(s: Search):
    return {"reply": (await LLM.ainvoke(f"Give search filters as JSON: {s.wish}")).content}


async def decode(s: Search):
    try:
        filters = json.loads(s.reply)
    except ValueError:
        filters = ast.literal_eval(s.reply)
    return {"filters": filters}


def build():
    return StateGraph(Search).add_sequence([interpret, decode]).add_edge(START, "interpret")


def run(app):
    return asyncio.run(app.ainvoke({"wish": "three rooms and a balcony in Porto"}))
