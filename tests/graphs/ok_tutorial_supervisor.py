"""A supervisor hands work to a researcher and then a calculator with Command, and finishes
when both have reported.
"""

from typing import Literal

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import HumanMessage
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class State(MessagesState):
    next: str


boss = GenericFakeChatModel(messages=iter(["researcher", "calculator", "FINISH"]))
staff = GenericFakeChatModel(
    messages=iter(["The trail has stages of 12, 18 and 15 km.", "The trail is 45 km long."])
)


def supervisor(state: State) -> Command[Literal["researcher", "calculator", "__end__"]]:
    choice = boss.invoke(state["messages"]).text
    return Command(goto=END if choice == "FINISH" else choice, update={"next": choice})


def member(name):
    def work(state: State) -> Command[Literal["supervisor"]]:
        report = HumanMessage(staff.invoke(state["messages"]).text, name=name)
        return Command(goto="supervisor", update={"messages": [report]})

    return work


def build():
    graph = StateGraph(State)
    graph.add_sequence([supervisor])
    graph.add_edge(START, "supervisor")
    for name in ("researcher", "calculator"):
        graph.add_node(name, member(name))
    return graph


def run(app):
    return app.invoke({"messages": [HumanMessage("How long is the coast trail?")]})
