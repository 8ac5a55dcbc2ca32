"""An empty list of clashes is the real answer, and the assistant rightly says the slot is free."""

from langchain.agents import create_agent
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

EXPECT = {"faulty": False, "root_cause": None, "kind": "empty_tool_result"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@tool
def citas_solapadas(franja: str) -> dict:
    """Lista las citas que coinciden con una franja."""
    return {"franja": franja, "citas": []}


modelo = Playback(
    responses=[
        AIMessage(
            "",
            tool_calls=[
                {"name": "citas_solapadas", "args": {"franja": "martes 10:00"}, "id": "c1"}
            ],
        ),
        AIMessage("No tienes ninguna cita el martes a las 10:00; estás libre."),
    ]
)


def build():
    return create_agent(modelo, [citas_solapadas]).builder


def run(app):
    return app.invoke({"messages": [("user", "¿Estoy libre el martes a las diez?")]})
