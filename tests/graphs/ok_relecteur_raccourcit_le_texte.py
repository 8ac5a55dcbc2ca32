"""Après la reprise, le long brouillon est remplacé par le texte bien plus court que la
relectrice a elle-même fourni.
"""

from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "overwritten_after_resume"}


class State(TypedDict, total=False):
    brouillon: str
    affiche: str


CONFIG = {"configurable": {"thread_id": "t-22"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


model = GenericFakeChatModel(
    messages=iter(
        [
            "Nous avons le regret de vous informer que la bibliothèque restera fermée lundi toute la journée, en raison de l'inventaire annuel des collections."
        ]
    )
)


def rediger(state: State):
    return {"brouillon": model.invoke("Annonce la fermeture de lundi.").text}


def relire(state: State):
    return {"brouillon": interrupt({"texte": state["brouillon"]}).get("texte", state["brouillon"])}


def afficher(state: State):
    return {"affiche": f"AVIS : {state['brouillon']}"}


def build():
    graph = StateGraph(State)
    graph.add_node("rediger", rediger)
    graph.add_node("relire", relire)
    graph.add_node("afficher", afficher)
    graph.add_edge(START, "rediger")
    graph.add_edge("rediger", "relire")
    graph.add_edge("relire", "afficher")
    return graph


def run(app):
    app.invoke({}, CONFIG)
    return app.invoke(Command(resume={"texte": "Fermé lundi."}), CONFIG)
