"""The fenced verdict has unescaped quotes; the helper wraps the raw text instead, so the block
flag is lost and the scam is published.
"""

import asyncio
import json

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langgraph.graph import START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": "moderar", "kind": "unparsed_json_passed_on"}


class Anuncio(BaseModel):
    texto: str
    dictamen: dict = {}
    estado: str = "recibido"


MODELO = FakeListChatModel(
    responses=[
        'Aquí tienes:\n```json\n{"bloquear": true, "motivo": "pide "pago por adelantado" al comprador"}\n```'
    ]
)


def leer(bruto):
    try:
        return json.loads(bruto[bruto.find("{") : bruto.rfind("}") + 1])
    except ValueError:
        return {"contenido": bruto}


async def moderar(a: Anuncio):
    return {
        "dictamen": leer((await MODELO.ainvoke(f"Modera y responde en JSON: {a.texto}")).content)
    }


async def decidir(a: Anuncio):
    return {"estado": "retirado" if a.dictamen.get("bloquear") else "publicado"}


def build():
    return StateGraph(Anuncio).add_sequence([moderar, decidir]).add_edge(START, "moderar")


def run(app):
    return asyncio.run(app.ainvoke({"texto": "Piso barato, pago por adelantado"}))
