"""An async method promises a Required urgency but never returns it, so a gas leak keeps the
default and is booked as routine.
"""

import asyncio
from typing import Required, TypedDict

from langgraph.graph import START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": "bewerten", "kind": "promised_key_missing"}


class Befund(TypedDict, total=False):
    gewerk: Required[str]
    dringend: Required[bool]
    notiz: str


class Meldung(BaseModel):
    text: str
    gewerk: str = "allgemein"
    dringend: bool = False
    notiz: str = "keine"
    termin: str = "offen"


class Leitstelle:
    async def bewerten(self, m: Meldung) -> "Befund":
        befund: Befund = {"gewerk": "Gas" if "Gas" in m.text else "Sanitär"}
        if befund["gewerk"] == "Gas":
            befund["notiz"] = "Fenster öffnen"
        return befund

    async def planen(self, m: Meldung):
        return {"termin": "sofort" if m.dringend else "in zwei Wochen"}


def build():
    stelle = Leitstelle()
    return (
        StateGraph(Meldung)
        .add_sequence([("bewerten", stelle.bewerten), ("planen", stelle.planen)])
        .add_edge(START, "bewerten")
    )


def run(app):
    return asyncio.run(app.ainvoke({"text": "Starker Gasgeruch im Keller"}))
