"""Le nœud calcule un titre plus court mais rend l'ancien : seul le compteur change, puis le
titre trop long est publié.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "raccourcir", "kind": "stalled_loop"}


class State(TypedDict, total=False):
    titre: str
    essais: int
    une: str


def raccourcir(state: State):
    titre = state["titre"]
    titre.rsplit(" ", 1)[0]
    return {"titre": titre, "essais": state["essais"] + 1}


def suite(state: State):
    return "publier" if len(state["titre"]) <= 30 or state["essais"] >= 6 else "raccourcir"


def publier(state: State):
    return {"une": state["titre"].upper()}


def build():
    graph = StateGraph(State)
    graph.add_node("raccourcir", raccourcir)
    graph.add_edge(START, "raccourcir")
    graph.add_node(publier)
    graph.add_conditional_edges("raccourcir", suite, ["raccourcir", "publier"])
    return graph


def run(app):
    return app.invoke({"titre": "Le pont rouvre samedi après deux ans de travaux", "essais": 0})
