"""Le 404 est la réponse attendue : il signifie que le pseudo est libre, et tout autre échec
lèverait une exception.
"""

from typing import TypedDict

import httpx
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "nested_tool_failure"}


class State(TypedDict, total=False):
    pseudo: str
    libre: bool
    message: str


client = httpx.Client(transport=httpx.MockTransport(lambda request: httpx.Response(404)))


def verifier(state: State):
    reponse = client.get(f"https://comptes.test/membres/{state['pseudo']}")
    if reponse.status_code == 404:
        return {"libre": True}
    reponse.raise_for_status()
    return {"libre": False}


def informer(state: State):
    return {
        "message": f"Le pseudo {state['pseudo']} est {'libre' if state['libre'] else 'déjà pris'}."
    }


def build():
    graph = StateGraph(State)
    graph.add_sequence([verifier, informer])
    graph.add_edge(START, "verifier")
    return graph


def run(app):
    return app.invoke({"pseudo": "hirondelle"})
