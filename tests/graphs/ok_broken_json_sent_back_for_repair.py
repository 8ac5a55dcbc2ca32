"""The first reply does not parse and is passed on only to a validator, which has the model
repair it; the stored record is the valid one.
"""

import json
from typing import TypedDict

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "unparsed_json_passed_on"}


class Card(TypedDict, total=False):
    scan: str
    raw: str
    valid: bool
    contact: dict


def validate(c: Card):
    try:
        return {"contact": json.loads(c["raw"]), "valid": True}
    except json.JSONDecodeError:
        return {"valid": False}


def build():
    llm = FakeListChatModel(
        responses=[
            '{"name": "Noor Aziz" "firm": "Kestrel"}',
            '{"name": "Noor Aziz", "firm": "Kestrel"}',
        ]
    )
    g = StateGraph(Card)
    g.add_sequence(
        [("transcribe", lambda c: {"raw": llm.invoke(f"As JSON: {c['scan']}").content}), validate]
    )
    g.add_node("repair", lambda c: {"raw": llm.invoke(f"Fix this JSON: {c['raw']}").content})
    g.add_edge(START, "transcribe").add_edge("repair", "validate")
    return g.add_conditional_edges("validate", lambda c: END if c["valid"] else "repair")


def run(app):
    return app.invoke({"scan": "Noor Aziz, Kestrel"})
