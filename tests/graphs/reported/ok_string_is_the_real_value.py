"""The model fills in the JSON example from its prompt. Its follow-up query is the word "string",
which is the right glossary entry for a question about solar panel wiring.

Healthy twin for https://github.com/langchain-ai/local-deep-researcher/issues/16
"""

import json
from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.tools import tool
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "template_echoed"}

SHAPE = '{"gap": "string", "query": "string"}'
GLOSSARY = {
    "string": "A string is a row of solar panels wired in series.",
    "cycle life": "Cycle life is the number of charges that a battery lasts for.",
}
reflection = {"gap": "The wiring term is not explained.", "query": "string"}
model = GenericFakeChatModel(messages=iter([json.dumps(reflection)]))


class State(TypedDict, total=False):
    topic: str
    summary: str
    query: str
    source: str


@tool
def search_glossary(query: str) -> str:
    """Look up a term in the energy glossary."""
    return GLOSSARY[query]


def reflect(state: State):
    prompt = f"Topic: {state['topic']} So far: {state['summary']} What is missing? Use {SHAPE}"
    return {"query": json.loads(model.invoke(prompt).text)["query"]}


def research(state: State):
    return {"source": search_glossary.invoke({"query": state["query"]})}


def extend_summary(state: State):
    return {"summary": f"{state['summary']} {state['source']}"}


def build():
    graph = StateGraph(State)
    graph.add_sequence([reflect, research, extend_summary])
    graph.add_edge(START, "reflect")
    return graph


def run(app):
    return app.invoke(
        {"topic": "How are solar panels wired?", "summary": "Each inverter input takes one string."}
    )
