"""Une exception reste parmi les relevés, mais le nœud suivant l'écarte avec isinstance et
nomme la station manquante.
"""

import asyncio
from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "exception_object_in_state"}


class State(TypedDict, total=False):
    stations: list[str]
    releves: list
    bulletin: str


async def relever(station):
    if station == "Brest":
        raise TimeoutError("capteur muet")
    return {"Lyon": 18, "Nice": 22}[station]


async def collecter(state: State):
    return {
        "releves": await asyncio.gather(*map(relever, state["stations"]), return_exceptions=True)
    }


async def rediger(state: State):
    lignes = [
        f"{nom} : relevé indisponible" if isinstance(r, Exception) else f"{nom} : {r} °C"
        for nom, r in zip(state["stations"], state["releves"], strict=False)
    ]
    return {"bulletin": " ; ".join(lignes)}


def build():
    graph = StateGraph(State)
    graph.add_node("collecter", collecter)
    graph.add_node("rediger", rediger)
    graph.add_edge(START, "collecter")
    graph.add_edge("collecter", "rediger")
    return graph


def run(app):
    return asyncio.run(app.ainvoke({"stations": ["Lyon", "Brest", "Nice"]}))
