"""The check ends the run with Command(goto=END) for lack of funds, but the static edge still
makes the transfer.
"""

import asyncio

from langgraph.graph import END, START, StateGraph
from langgraph.types import Command
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": "deckung_pruefen", "kind": "goto_beside_edge"}


class Auftrag(BaseModel):
    betrag: int
    saldo: int
    vermerk: str = "neu"


async def deckung_pruefen(a: Auftrag):
    if a.betrag > a.saldo:
        return Command(goto=END, update={"vermerk": "Deckung reicht nicht"})
    return Command(update={"vermerk": "gedeckt"})


async def ueberweisen(a: Auftrag):
    return {"saldo": a.saldo - a.betrag}


def build():
    g = StateGraph(Auftrag)
    g.add_sequence([deckung_pruefen, ueberweisen])
    g.add_edge(START, "deckung_pruefen")
    return g


def run(app):
    return asyncio.run(app.ainvoke({"betrag": 900, "saldo": 250}))
