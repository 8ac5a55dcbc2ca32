"""`messages` n'a pas de reducer ; sur demande de l'utilisateur, un nœud archive l'échange et
repart d'une liste neuve.
"""

from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "history_overwritten"}


class State(TypedDict, total=False):
    messages: list[AnyMessage]
    archives: list[AnyMessage]


model = GenericFakeChatModel(messages=iter(["Avec plaisir. Quel est le nouveau sujet ?"]))


def nouveau_sujet(state: State):
    if state["messages"][-1].text != "/nouveau":
        return {}
    return {"archives": state["messages"], "messages": [HumanMessage("Changeons de sujet.")]}


def repondre(state: State):
    return {"messages": [*state["messages"], model.invoke(state["messages"])]}


def build():
    graph = StateGraph(State)
    graph.add_node("nouveau_sujet", nouveau_sujet)
    graph.add_node("repondre", repondre)
    graph.add_edge(START, "nouveau_sujet")
    graph.add_edge("nouveau_sujet", "repondre")
    return graph


def run(app):
    return app.invoke(
        {
            "messages": [
                HumanMessage("Capitale du Pérou ?"),
                AIMessage("Lima."),
                HumanMessage("/nouveau"),
            ]
        }
    )
