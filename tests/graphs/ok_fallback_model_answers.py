"""The main model is overloaded, and the fallback middleware gets a full answer from the second
model.
"""

from langchain.agents import create_agent
from langchain.agents.middleware import ModelFallbackMiddleware
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage

EXPECT = {"faulty": False, "root_cause": None, "kind": "behind_middleware"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


class Overloaded(Playback):
    def _generate(self, *args, **kwargs):
        raise ConnectionError("529 overloaded")


spare = Playback(responses=[AIMessage("A dozen eggs is twelve eggs, so three dozen is 36.")])


def build():
    return create_agent(
        Overloaded(responses=[]), [], middleware=[ModelFallbackMiddleware(spare)]
    ).builder


def run(app):
    return app.invoke({"messages": [("user", "How many eggs are in three dozen?")]})
