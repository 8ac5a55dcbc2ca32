"""An orchestrator plans sections as Pydantic objects, workers write them in parallel, and a
synthesiser joins them.
"""

import operator
from typing import Annotated, TypedDict

from langchain_core.language_models import FakeListChatModel, GenericFakeChatModel
from langchain_core.output_parsers import PydanticOutputParser
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class Section(BaseModel):
    name: str
    brief: str


class Outline(BaseModel):
    sections: list[Section]


class State(TypedDict, total=False):
    topic: str
    sections: list[Section]
    completed: Annotated[list[str], operator.add]
    report: str


class WorkerState(TypedDict):
    section: Section
    completed: Annotated[list[str], operator.add]


planner = GenericFakeChatModel(
    messages=iter(
        [
            '{"sections": [{"name": "Basics", "brief": "what goes in"}, {"name": "Common errors", "brief": "what goes wrong"}]}'
        ]
    )
)
TEXTS = {
    "Basics": "Mix green scraps with dry leaves.",
    "Common errors": "A heap fails when it is too wet, so turn it weekly.",
}


def orchestrator(state: State):
    return {
        "sections": (planner | PydanticOutputParser(pydantic_object=Outline))
        .invoke(state["topic"])
        .sections
    }


def worker(state: WorkerState):
    section = state["section"]
    text = FakeListChatModel(responses=[TEXTS[section.name]]).invoke(section.brief).text
    return {"completed": [f"## {section.name}\n{text}"]}


def synthesiser(state: State):
    return {"report": "\n\n".join(state["completed"])}


def build():
    graph = StateGraph(State)
    graph.add_node("orchestrator", orchestrator)
    graph.add_edge(START, "orchestrator")
    graph.add_node(worker)
    graph.add_node(synthesiser)
    graph.add_conditional_edges(
        "orchestrator",
        lambda s: [Send("worker", {"section": x}) for x in s["sections"]],
        ["worker"],
    )
    graph.add_edge("worker", "synthesiser")
    graph.add_edge("synthesiser", END)
    return graph


def run(app):
    return app.invoke({"topic": "Home composting"})
