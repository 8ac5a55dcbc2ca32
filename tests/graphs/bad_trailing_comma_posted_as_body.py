"""The model's JSON has a trailing comma and is never checked; it is queued as a JSON body that
no consumer can read.
"""

from typing import TypedDict

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "to_event", "kind": "unparsed_json_passed_on"}


class Booking(TypedDict, total=False):
    note: str
    body: str
    request: dict


def build():
    llm = FakeListChatModel(
        responses=['{"title": "Dentist", "day": "2026-03-09", "people": ["Tom", "Lea"],}']
    )
    chain = (
        ChatPromptTemplate.from_template("Turn this into a JSON calendar event: {note}")
        | llm
        | StrOutputParser()
    )
    g = StateGraph(Booking)
    g.add_sequence(
        [
            ("to_event", lambda b: {"body": chain.invoke({"note": b["note"]})}),
            (
                "enqueue",
                lambda b: {"request": {"content_type": "application/json", "data": b["body"]}},
            ),
        ]
    )
    return g.add_edge(START, "to_event")


def run(app):
    return app.invoke({"note": "Dentist for Tom and Lea on 9 March"})
