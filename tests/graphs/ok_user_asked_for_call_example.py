"""A developer asks what a call to the agent's tool looks like, so the JSON in the reply is the
wanted answer.
"""

from langchain.agents import create_agent
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

EXPECT = {"faulty": False, "root_cause": None, "kind": "tool_call_as_text"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@tool
def create_label(name: str, colour: str) -> str:
    """Create an issue label."""
    return f"Created {name} in {colour}"


llm = Playback(
    responses=[
        AIMessage(
            'Here is an example for your docs; I have not run it:\n```json\n{"name": "create_label", "arguments": {"name": "urgent", "colour": "red"}}\n```'
        )
    ]
)


def build():
    return create_agent(llm, [create_label]).builder


def run(app):
    return app.invoke(
        {
            "messages": [
                ("user", "Without running it, show me a sample create_label call for our docs.")
            ]
        }
    )
