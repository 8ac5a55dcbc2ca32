"""The list has no reducer so that the redactor can replace it with a masked copy; every turn
survives.
"""

import re
from dataclasses import dataclass

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "history_overwritten"}


@dataclass
class Thread:
    messages: list[AnyMessage]


def redact(t: Thread):
    return {"messages": [type(m)(re.sub(r"\d{6,}", "######", m.content)) for m in t.messages]}


def respond(t: Thread):
    llm = FakeListChatModel(responses=["Your new card will arrive on Thursday."])
    return {"messages": t.messages + [llm.invoke(t.messages)]}


def build():
    return StateGraph(Thread).add_sequence([redact, respond]).add_edge(START, "redact")


def run(app):
    return app.invoke(
        {
            "messages": [
                HumanMessage("Replace the card on 88123401."),
                AIMessage("Is 88123401 your main account?"),
                HumanMessage("Yes, 88123401."),
            ]
        }
    )
