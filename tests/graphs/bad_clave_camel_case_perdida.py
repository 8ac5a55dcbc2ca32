"""The client sends numComensales, the pydantic schema only knows num_comensales, and the
recipe is scaled for the default two instead of eight.
"""

import asyncio
import json

from langgraph.graph import START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": None, "kind": "input_key_dropped"}


class Receta(BaseModel):
    plato: str
    num_comensales: int = 2
    compra: str | None = None


async def escalar(r: Receta):
    return {"compra": f"{r.num_comensales * 100} g de arroz para la {r.plato}"}


def build():
    return StateGraph(Receta).add_node(escalar).add_edge(START, "escalar")


def run(app):
    async def main():
        cuerpo = json.loads('{"plato": "paella", "numComensales": 8}')
        return [paso async for paso in app.astream(cuerpo, stream_mode="updates")]

    return asyncio.run(main())
