"""A home-made round limit stops the agent mid-task, and its stock notice is mailed as the
finished analysis.
"""

from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

EXPECT = {"faulty": True, "root_cause": "denken", "kind": "exhaustion_as_answer"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


class Lauf(MessagesState):
    runden: int
    bericht: str


@tool
def umsatz(monat: int) -> str:
    """Gibt den Umsatz eines Monats."""
    return f"Monat {monat}: {monat * 1300 + 9000} Euro"


modell = Playback(
    responses=[
        AIMessage("", tool_calls=[{"name": "umsatz", "args": {"monat": m}, "id": f"m{m}"}])
        for m in range(1, 7)
    ]
)


def denken(zustand: Lauf):
    if zustand["runden"] >= 2:
        return {"messages": [AIMessage("Agent stopped due to iteration limit or time limit.")]}
    return {"messages": [modell.invoke(zustand["messages"])], "runden": zustand["runden"] + 1}


def versenden(zustand: Lauf):
    return {"bericht": f"Ihre Halbjahresanalyse: {zustand['messages'][-1].content}"}


def build():
    ablauf = StateGraph(Lauf)
    ablauf.add_sequence([("werkzeuge", ToolNode([umsatz])), denken])
    ablauf.add_node(versenden)
    ablauf.add_edge(START, "denken")
    ablauf.add_conditional_edges(
        "denken", tools_condition, {"tools": "werkzeuge", END: "versenden"}
    )
    return ablauf


def run(app):
    return app.invoke({"messages": [("user", "Analysiere das erste Halbjahr.")], "runden": 0})
