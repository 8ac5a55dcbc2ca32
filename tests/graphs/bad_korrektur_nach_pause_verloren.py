"""A clerk corrects the address during a breakpoint; after the resume the next node merges the
stale master record over it and the parcel goes to the old address.
"""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": "anreichern", "kind": "overwritten_after_resume"}

STAMM = {"K5": {"adresse": "Altweg 1, Kiel", "telefon": "0431 5550"}}


class Sendung(BaseModel):
    kunde: str
    adresse: str | None = None
    telefon: str | None = None
    etikett: str | None = None


def vorbelegen(s: Sendung):
    return {"adresse": STAMM[s.kunde]["adresse"]}


def anreichern(s: Sendung):
    return {**s.model_dump(exclude_none=True), **STAMM[s.kunde]}


def drucken(s: Sendung):
    return {"etikett": f"{s.adresse} ({s.telefon})"}


def build():
    return (
        StateGraph(Sendung)
        .add_sequence([vorbelegen, anreichern, drucken])
        .add_edge(START, "vorbelegen")
    )


def COMPILE():
    return {"checkpointer": InMemorySaver(), "interrupt_after": ["vorbelegen"]}


def run(app):
    cfg = {"configurable": {"thread_id": "versand"}}
    app.invoke({"kunde": "K5"}, cfg)
    app.update_state(cfg, {"adresse": "Hafenstraße 20, Lübeck"})
    return app.invoke(None, cfg)
