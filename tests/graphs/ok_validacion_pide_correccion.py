"""The user's input fails validation, and the reason is shown to them with a request to correct
it.
"""

from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command

EXPECT = {"faulty": False, "root_cause": None, "kind": "exception_text_as_data"}


class Estado(TypedDict, total=False):
    codigo_postal: str
    motivo: str
    respuesta: str


def comprobar(codigo):
    if len(codigo) != 5:
        raise ValueError("el código postal debe tener cinco cifras")


def validar(estado: Estado):
    try:
        comprobar(estado["codigo_postal"])
    except ValueError as e:
        return Command(update={"motivo": str(e)}, goto="preguntar")
    return Command(goto="enviar")


def build():
    grafo = StateGraph(Estado)
    grafo.add_node(validar, destinations=("preguntar", "enviar"))
    grafo.add_node(
        "preguntar", lambda e: {"respuesta": f"Revise el dato, por favor: {e['motivo']}."}
    )
    grafo.add_node("enviar", lambda e: {"respuesta": "Pedido enviado."})
    grafo.add_edge(START, "validar")
    return grafo


def run(app):
    return app.invoke({"codigo_postal": "280"})
