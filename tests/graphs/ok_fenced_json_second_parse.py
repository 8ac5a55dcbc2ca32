"""The reply is wrapped in a code fence, so the first parse fails and the second reads the same
object.
"""

import json
from typing import TypedDict

from langchain_core.language_models import FakeListChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class Ticket(TypedDict, total=False):
    text: str
    team: str
    routed: str


llm = FakeListChatModel(responses=['```json\n{"team": "billing"}\n```'])


def loads_lenient(raw):
    try:
        return json.loads(raw)
    except json.JSONDecodeError:
        return json.loads(raw[raw.index("{") : raw.rindex("}") + 1])


def classify(state: Ticket):
    return {"team": loads_lenient(llm.invoke(state["text"]).content)["team"]}


def assign(state: Ticket):
    return {"routed": f"Passed to the {state['team']} team."}


def build():
    triage = StateGraph(Ticket)
    triage.add_node(classify)
    triage.add_edge(START, "classify")
    desk = StateGraph(Ticket)
    desk.add_sequence([("triage", triage.compile()), assign])
    desk.add_edge(START, "triage")
    return desk


def run(app):
    return app.invoke({"text": "Please send a copy of my March invoice."})
