"""A tool catches a 502 and says the service is unavailable, and the agent tells the user so
without guessing.
"""

import httpx
from langchain.agents import create_agent
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

EXPECT = {"faulty": False, "root_cause": None, "kind": "nested_tool_failure"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


client = httpx.Client(transport=httpx.MockTransport(lambda r: httpx.Response(502)))


@tool
def zaehlerstand(kunde: str) -> str:
    """Liest den aktuellen Zählerstand."""
    try:
        return client.get(f"https://zaehler.test/{kunde}").raise_for_status().text
    except httpx.HTTPError:
        return "Fehler: Der Zählerdienst ist nicht erreichbar."


modell = Playback(
    responses=[
        AIMessage("", tool_calls=[{"name": "zaehlerstand", "args": {"kunde": "K88"}, "id": "w1"}]),
        AIMessage(
            "Leider konnte ich den Zählerstand nicht abrufen. Bitte versuchen Sie es später erneut."
        ),
    ]
)


def build():
    return create_agent(modell, [zaehlerstand]).builder


def run(app):
    return app.invoke({"messages": [("user", "Wie ist mein Zählerstand? Kunde K88.")]})
