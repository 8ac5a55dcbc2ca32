"""Date formats are tried in turn; the first two raise and the third parses the date correctly."""

from datetime import datetime

from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class Rechnung(BaseModel):
    roh: str
    datum: str = ""
    vermerk: str = ""


def datum_erkennen(zustand: Rechnung):
    for muster in ("%Y-%m-%d", "%d/%m/%Y", "%d.%m.%Y"):
        try:
            return {"datum": datetime.strptime(zustand.roh, muster).date().isoformat()}
        except ValueError:
            pass
    raise ValueError(f"Unbekanntes Datum: {zustand.roh}")


def buchen(zustand: Rechnung):
    return {"vermerk": f"Gebucht zum {zustand.datum}."}


def build():
    flow = StateGraph(Rechnung)
    flow.add_node("datum_erkennen", datum_erkennen)
    flow.add_node("buchen", buchen)
    flow.add_edge(START, "datum_erkennen")
    flow.add_edge("datum_erkennen", "buchen")
    flow.add_edge("buchen", END)
    return flow


def run(app):
    return app.invoke({"roh": "17.03.2025"})
