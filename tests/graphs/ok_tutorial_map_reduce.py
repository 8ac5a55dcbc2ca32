"""Send fans out one riddle for each subject, and a judge picks the best."""

import json
import operator
from typing import Annotated, TypedDict

from langchain_core.language_models import FakeListChatModel, GenericFakeChatModel
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class State(TypedDict, total=False):
    topic: str
    subjects: list[str]
    riddles: Annotated[list[str], operator.add]
    best: str


class RiddleState(TypedDict):
    subject: str


RIDDLES = {
    "clock": "What has hands but cannot clap?",
    "towel": "What gets wetter as it dries?",
    "piano": "What has keys but opens nothing?",
}
model = GenericFakeChatModel(messages=iter(['["clock", "towel", "piano"]', '{"id": 1}']))


def list_subjects(state: State):
    return {"subjects": json.loads(model.invoke(f"Three {state['topic']}, as JSON").text)}


def write_riddle(state: RiddleState):
    poet = FakeListChatModel(responses=[RIDDLES[state["subject"]]])
    return {"riddles": [poet.invoke(state["subject"]).text]}


def pick(state: State):
    return {
        "best": state["riddles"][json.loads(model.invoke("\n".join(state["riddles"])).text)["id"]]
    }


def build():
    graph = StateGraph(State)
    graph.add_node("list_subjects", list_subjects)
    graph.add_edge(START, "list_subjects")
    graph.add_node(write_riddle)
    graph.add_node(pick)
    graph.add_conditional_edges(
        "list_subjects",
        lambda s: [Send("write_riddle", {"subject": x}) for x in s["subjects"]],
        ["write_riddle"],
    )
    graph.add_edge("write_riddle", "pick")
    graph.add_edge("pick", END)
    return graph


def run(app):
    return app.invoke({"topic": "household things"})
