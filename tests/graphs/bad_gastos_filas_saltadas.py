"""Amounts with a decimal comma fail to parse and are skipped, and the partial sum is paid as the
full refund.
"""

from typing import TypedDict

from langgraph.graph import StateGraph

EXPECT = {"faulty": True, "root_cause": "sumar_gastos", "kind": "default_after_exception"}


class Estado(TypedDict, total=False):
    recibos: list[str]
    total: float
    aviso: str


def sumar_gastos(estado: Estado):
    total = 0.0
    for importe in estado["recibos"]:
        try:
            total += float(importe)
        except ValueError:
            continue
    return {"total": total}


def reembolsar(estado: Estado):
    return {
        "aviso": f"Le abonamos {estado['total']:.2f} € por sus {len(estado['recibos'])} recibos."
    }


def build():
    workflow = StateGraph(Estado)
    workflow.add_sequence([sumar_gastos, reembolsar])
    workflow.set_entry_point("sumar_gastos")
    return workflow


def run(app):
    return app.invoke({"recibos": ["12", "340,50", "89,90", "7"]})
