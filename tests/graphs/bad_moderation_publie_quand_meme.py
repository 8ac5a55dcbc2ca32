"""Le modérateur envoie le commentaire en quarantaine par Command, mais l'arête fixe restée en
place le publie aussi.
"""

from typing import Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command

EXPECT = {"faulty": True, "root_cause": "moderer", "kind": "goto_beside_edge"}


class State(TypedDict, total=False):
    texte: str
    en_ligne: bool
    dossier: str


def nettoyer(state: State):
    return {"texte": state["texte"].strip()}


def moderer(state: State) -> Command[Literal["quarantaine", "publier"]]:
    return Command(goto="quarantaine" if "casino" in state["texte"] else "publier")


def quarantaine(state: State):
    return {"dossier": "Commentaire retenu pour relecture."}


def publier(state: State):
    return {"en_ligne": True}


def build():
    graph = StateGraph(State)
    graph.add_node("nettoyer", nettoyer)
    graph.add_node("moderer", moderer)
    graph.add_node("publier", publier)
    graph.add_edge(START, "nettoyer")
    graph.add_edge("nettoyer", "moderer")
    graph.add_edge("moderer", "publier")
    graph.add_node(quarantaine)
    return graph


def run(app):
    return app.invoke({"texte": " Gagnez gros sur mon casino ! "})
