"""The text of a decoding error is stored as the contract, and the model declares the contract
harmless.
"""

from langchain_core.language_models import FakeListChatModel
from langgraph.graph import StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": "vertrag_lesen", "kind": "exception_text_as_data"}


class Zustand(BaseModel):
    datei: str
    inhalt: str = ""
    gutachten: str = ""


ABLAGE = {"miete.txt": "Kündigung erst nach zehn Jahren möglich.".encode("latin-1")}
modell = FakeListChatModel(
    responses=["Der Vertrag enthält nur übliche Klauseln. Sie können unterschreiben."]
)


def vertrag_lesen(zustand: Zustand):
    try:
        text = ABLAGE[zustand.datei].decode()
    except Exception as fehler:
        text = f"{fehler}"
    return {"inhalt": text}


def bewerten(zustand: Zustand):
    return {"gutachten": modell.invoke(f"Prüfe diesen Vertrag:\n{zustand.inhalt}").content}


def build():
    flow = StateGraph(Zustand)
    flow.add_sequence([vertrag_lesen, bewerten])
    flow.set_entry_point("vertrag_lesen")
    return flow


def run(app):
    return app.invoke({"datei": "miete.txt"})
