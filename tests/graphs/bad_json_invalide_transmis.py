"""Le JSON du modèle a une virgule décimale et ne se lit pas ; le texte brut est transmis, et
la note de frais est remboursée à zéro.
"""

import json
from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "extraire", "kind": "unparsed_json_passed_on"}


class State(TypedDict, total=False):
    recu: str
    champs: dict
    virement: str


model = GenericFakeChatModel(
    messages=iter(['{"commerce": "Chez Lucie", "montant": 48,50, "devise": "EUR"}'])
)


def lire(texte):
    try:
        return json.loads(texte)
    except ValueError:
        return {"brut": texte}


def extraire(state: State):
    return {"champs": lire(model.invoke(f"Réponds en JSON : {state['recu']}").text)}


def rembourser(state: State):
    return {"virement": f"Virement de {state['champs'].get('montant', 0):.2f} euros émis."}


def build():
    graph = StateGraph(State)
    graph.add_node("extraire", extraire)
    graph.add_node("rembourser", rembourser)
    graph.add_edge(START, "extraire")
    graph.add_edge("extraire", "rembourser")
    return graph


def run(app):
    return app.invoke({"recu": "Chez Lucie, deux couverts, 48,50 EUR"})
