"""The tool that holds the seat runs again on resume, but it is an upsert under the same key,
so one seat is held.
"""

from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "effect_repeats_on_resume"}

RESERVAS = {}


class Viaje(BaseModel):
    localizador: str
    asiento: str
    respuesta: str = "pendiente"


@tool
def guardar_reserva(localizador: str, asiento: str) -> str:
    """Guarda el asiento bajo su localizador; repetirlo no cambia nada."""
    RESERVAS[localizador] = asiento
    return f"Asiento {asiento} retenido"


def retener(v: Viaje):
    aviso = guardar_reserva.invoke({"localizador": v.localizador, "asiento": v.asiento})
    return {"respuesta": interrupt(f"{aviso}. ¿Confirma?")}


def build():
    return StateGraph(Viaje).add_node(retener).add_edge(START, "retener")


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def run(app):
    cfg = {"configurable": {"thread_id": "tren"}}
    app.invoke({"localizador": "QX7", "asiento": "12B"}, cfg)
    return app.invoke(Command(resume="confirmado"), cfg), RESERVAS
