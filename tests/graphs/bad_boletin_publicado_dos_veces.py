"""One branch is a step longer than the other, so the bulletin goes out twice, first without
the world news.
"""

import asyncio
import operator
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "publicar", "kind": "join_runs_twice"}

ENVIADOS = []


class Estado(TypedDict, total=False):
    dia: str
    cable: str
    secciones: Annotated[list[str], operator.add]
    boletin: str


async def publicar(e: Estado):
    texto = " / ".join(e["secciones"])
    ENVIADOS.append(texto)
    return {"boletin": texto}


def build():
    g = StateGraph(Estado)
    g.add_node("local", lambda e: {"secciones": ["Abre el mercado nuevo"]})
    g.add_node("agencia", lambda e: {"cable": "Summit ends"})
    g.add_node(
        "traducir", lambda e: {"secciones": [{"Summit ends": "Termina la cumbre"}[e["cable"]]]}
    )
    g.add_node(publicar)
    for a, b in [
        (START, "local"),
        (START, "agencia"),
        ("agencia", "traducir"),
        ("local", "publicar"),
        ("traducir", "publicar"),
    ]:
        g.add_edge(a, b)
    return g


def run(app):
    return asyncio.run(app.ainvoke({"dia": "lunes"})), ENVIADOS
