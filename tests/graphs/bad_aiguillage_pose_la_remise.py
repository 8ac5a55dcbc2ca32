"""L'aiguillage pose la remise fidélité avec update() ; l'écriture est perdue et la cliente
paie le plein tarif.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "lire_client", "kind": "router_write_lost"}


class State(TypedDict, total=False):
    nom: str
    achats: int
    remise: int
    facture: str


def lire_client(state: State):
    return {"achats": {"Odile": 14}[state["nom"]], "remise": 0}


def aiguiller(etat: State):
    if etat["achats"] >= 10:
        etat.update(remise=20)
    return "connu" if etat["achats"] else "nouveau"


def facturer(state: State):
    return {"facture": f"{state['nom']} doit {100 - state['remise']} euros."}


def accueillir(state: State):
    return {"facture": "La première séance est offerte."}


def build():
    graph = StateGraph(State)
    graph.add_node("lire_client", lire_client)
    graph.add_edge(START, "lire_client")
    graph.add_node(facturer)
    graph.add_node(accueillir)
    graph.add_conditional_edges(
        "lire_client", aiguiller, {"connu": "facturer", "nouveau": "accueillir"}
    )
    return graph


def run(app):
    return app.invoke({"nom": "Odile"})
