"""The triage node hands off to billing by Command, but its old conditional edge still fires,
so the general desk also answers the customer.
"""

from typing import Literal

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import MessagesState, StateGraph
from langgraph.types import Command

EXPECT = {"faulty": True, "root_cause": "triage", "kind": "goto_beside_edge"}


def triage(state: MessagesState) -> Command[Literal["billing_desk"]]:
    model = FakeListChatModel(responses=["billing_desk"])
    return Command(goto=model.invoke(state["messages"]).content)


def by_keyword(state: MessagesState):
    return "money" if "invoice" in state["messages"][-1].content else "other"


def build():
    g = StateGraph(MessagesState)
    g.add_node(triage)
    g.add_node(
        "billing_desk", lambda s: {"messages": [AIMessage("I have reversed the second debit.")]}
    )
    g.add_node(
        "general_desk", lambda s: {"messages": [AIMessage("Please take this up with your bank.")]}
    )
    g.set_entry_point("triage")
    g.add_conditional_edges(
        "triage", by_keyword, {"money": "billing_desk", "other": "general_desk"}
    )
    return g


def run(app):
    return app.invoke({"messages": [HumanMessage("You debited me twice in May.")]})
