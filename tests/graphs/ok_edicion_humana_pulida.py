"""A person edits the notice during the pause and the next node overwrites it, but only to tidy
and sign that same edit.
"""

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "overwritten_after_resume"}


class Aviso(BaseModel):
    tema: str
    texto: str | None = None


def redactar(a: Aviso):
    return {"texto": f"Habrá {a.tema} el martes."}


def pulir(a: Aviso):
    return {"texto": " ".join(a.texto.split()).capitalize() + ". Atentamente, la administración."}


def build():
    return StateGraph(Aviso).add_sequence([redactar, pulir]).add_edge(START, "redactar")


def COMPILE():
    return {"checkpointer": InMemorySaver(), "interrupt_before": ["pulir"]}


def run(app):
    cfg = {"configurable": {"thread_id": "finca"}}
    app.invoke({"tema": "corte de agua"}, cfg)
    app.update_state(cfg, {"texto": "el corte de agua   pasa al jueves"})
    return app.invoke(None, cfg)
