"""messages is a scratch prompt rebuilt for each independent review; the labels accumulate
under their own reducer.
"""

import operator
from typing import Annotated, TypedDict

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage
from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "history_overwritten"}


class Batch(TypedDict, total=False):
    reviews: list[str]
    messages: list[AnyMessage]
    labels: Annotated[list[str], operator.add]


def fresh_prompt(b: Batch):
    return {
        "messages": [
            SystemMessage("Label the sentiment."),
            HumanMessage(b["reviews"][len(b["labels"])]),
        ]
    }


def build():
    llm = FakeListChatModel(responses=["positive", "negative"])
    g = StateGraph(Batch)
    g.add_sequence(
        [fresh_prompt, ("label", lambda b: {"labels": [llm.invoke(b["messages"]).content]})]
    )
    g.add_edge(START, "fresh_prompt")
    return g.add_conditional_edges(
        "label", lambda b: "fresh_prompt" if len(b["labels"]) < len(b["reviews"]) else END
    )


def run(app):
    return app.invoke({"reviews": ["Lovely kettle.", "The lid leaks."], "labels": []})
