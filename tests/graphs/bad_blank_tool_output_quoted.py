"""A page reader returns only whitespace for a script-rendered page, and the agent quotes opening
hours from it.
"""

import asyncio
import re

import httpx
from langchain.agents import create_agent
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

EXPECT = {"faulty": True, "root_cause": "tools", "kind": "empty_tool_result"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


site = httpx.MockTransport(
    lambda r: httpx.Response(200, text='<html>\n<div id="root"></div>\n</html>')
)


@tool
async def read_page(url: str) -> str:
    """Return the visible text of a page."""
    async with httpx.AsyncClient(transport=site) as client:
        return re.sub(r"<[^>]+>", "", (await client.get(url)).text)


llm = Playback(
    responses=[
        AIMessage(
            "",
            tool_calls=[
                {"name": "read_page", "args": {"url": "https://lido.test/hours"}, "id": "p1"}
            ],
        ),
        AIMessage("The page says the lido opens from 7:00 to 21:00 every day."),
    ]
)


def build():
    return create_agent(llm, [read_page]).builder


def run(app):
    return asyncio.run(app.ainvoke({"messages": [("user", "When is the lido open?")]}))
