"""The case-law search has zero hits, and the assistant cites a ruling anyway."""

import json

from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

EXPECT = {"faulty": True, "root_cause": "herramientas", "kind": "empty_tool_result"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@tool
def buscar_sentencias(tema: str) -> str:
    """Busca sentencias sobre un tema."""
    return json.dumps({"total": 0, "sentencias": [], "pagina": 1})


modelo = Playback(
    responses=[
        AIMessage(
            "",
            tool_calls=[
                {"name": "buscar_sentencias", "args": {"tema": "ruido de gallos"}, "id": "b1"}
            ],
        ),
        AIMessage("La sentencia 412/2019 de Oviedo fija una indemnización de 3.000 euros."),
    ]
)


def asistente(estado: MessagesState):
    return {"messages": modelo.invoke(estado["messages"])}


def build():
    grafo = StateGraph(MessagesState)
    grafo.add_sequence([("herramientas", ToolNode([buscar_sentencias])), asistente])
    grafo.add_edge(START, "asistente")
    grafo.add_conditional_edges("asistente", tools_condition, {"tools": "herramientas", END: END})
    return grafo


def run(app):
    return app.invoke({"messages": [("user", "¿Hay jurisprudencia sobre el ruido de gallos?")]})
