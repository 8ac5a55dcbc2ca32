"""L'envoi du devis précède la pause, mais il est dans une @task : la reprise relit son
résultat et le courriel ne part qu'une fois.
"""

from typing import TypedDict

from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "effect_repeats_on_resume"}


class State(TypedDict, total=False):
    client: str
    envoi: str
    accord: bool
    suite: str


CONFIG = {"configurable": {"thread_id": "t-7"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


ENVOIS = []


@tool
def send_email(destinataire: str) -> str:
    """Envoie le devis par courriel."""
    ENVOIS.append(destinataire)
    return f"courriel-{len(ENVOIS)}"


@task
def envoyer_devis(destinataire):
    return send_email.invoke({"destinataire": destinataire})


def proposer(state: State):
    envoi = envoyer_devis(state["client"]).result()
    return {"envoi": envoi, "accord": interrupt("Le client a-t-il signé ?")}


def conclure(state: State):
    return {"suite": "Chantier planifié." if state["accord"] else "Devis classé."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([proposer, conclure])
    graph.add_edge(START, "proposer")
    return graph


def run(app):
    app.invoke({"client": "martin@example.test"}, CONFIG)
    return app.invoke(Command(resume=True), CONFIG), ENVOIS
