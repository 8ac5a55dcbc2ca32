"""Un évaluateur refuse deux slogans avec un conseil, puis accepte le troisième."""

from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.output_parsers import JsonOutputParser
from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class State(TypedDict, total=False):
    produit: str
    slogan: str
    note: str
    conseil: str


auteur = GenericFakeChatModel(
    messages=iter(["Du pain.", "Du bon pain chaud.", "Chaud dès l'aube, bon jusqu'au soir."])
)
juge = GenericFakeChatModel(
    messages=iter(
        [
            '{"note": "refusé", "conseil": "Trop plat."}',
            '{"note": "refusé", "conseil": "Donne du rythme."}',
            '{"note": "accepté", "conseil": ""}',
        ]
    )
)


def proposer(state: State):
    return {
        "slogan": auteur.invoke(
            f"Un slogan pour {state['produit']}. {state.get('conseil', '')}"
        ).text
    }


def evaluer(state: State):
    return (juge | JsonOutputParser()).invoke(state["slogan"])


def build():
    graph = StateGraph(State)
    graph.add_sequence([proposer, evaluer])
    graph.add_edge(START, "proposer")
    graph.add_conditional_edges(
        "evaluer", lambda s: s["note"], {"accepté": END, "refusé": "proposer"}
    )
    return graph


def run(app):
    return app.invoke({"produit": "une boulangerie"})
