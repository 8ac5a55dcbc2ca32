"""The model makes two edits in a single turn. Both write the same state key, but to different
files, so both survive.

Healthy twin for https://github.com/langchain-ai/deepagents/issues/6297
"""

import operator
from typing import Annotated

from langchain.agents import AgentState, create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.types import Command

EXPECT = {"faulty": False, "root_cause": None, "kind": "lost_update_between_tools"}


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


class State(AgentState):
    files: Annotated[dict[str, str], operator.or_]


@tool
def replace_text(path: str, old: str, new: str, runtime: ToolRuntime) -> Command:
    """Replace some text in a file."""
    text = runtime.state["files"][path]
    if old not in text:
        raise ValueError(f"{old!r} is not in {path}")
    reply = ToolMessage(f"Edited {path}.", tool_call_id=runtime.tool_call_id)
    return Command(update={"files": {path: text.replace(old, new)}, "messages": [reply]})


edits = [
    {"path": "menu.txt", "old": "Soup 5", "new": "Soup 6"},
    {"path": "specials.txt", "old": "Pie 8", "new": "Pie 9"},
]
calls = [{"name": "replace_text", "args": e, "id": f"call-{i}"} for i, e in enumerate(edits)]
model = Scripted(messages=iter([AIMessage("", tool_calls=calls), "Both prices are updated."]))


def build():
    return create_agent(model, [replace_text], state_schema=State).builder


def run(app):
    request = HumanMessage("Put the soup and the pie up by one.")
    return app.invoke(
        {"messages": [request], "files": {"menu.txt": "Soup 5", "specials.txt": "Pie 8"}}
    )
