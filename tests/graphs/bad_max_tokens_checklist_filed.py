"""The reply stops at `max_tokens`, a string parser drops that fact, and half a checklist is
filed as complete.
"""

import asyncio

from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langgraph.graph import END, START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": True, "root_cause": "draft_checklist", "kind": "cut_off_rewrapped"}


class Procedure(BaseModel):
    task: str
    steps: list[str] = []
    filed: str = ""


llm = FakeMessagesListChatModel(
    responses=[
        AIMessage(
            "Isolate the supply\nLock the breaker\nBefore touching the busbar, always",
            response_metadata={"stop_reason": "max_tokens"},
        )
    ]
)
chain = (
    ChatPromptTemplate.from_template("List all eight steps to {task}.") | llm | StrOutputParser()
)


async def draft_checklist(state: Procedure):
    return {"steps": (await chain.ainvoke({"task": state.task})).splitlines()}


async def file_it(state: Procedure):
    return {"filed": f"Checklist with {len(state.steps)} steps is now in force."}


def build():
    builder = StateGraph(Procedure)
    builder.add_node("draft_checklist", draft_checklist)
    builder.add_node("file_it", file_it)
    builder.add_edge(START, "draft_checklist")
    builder.add_edge("draft_checklist", "file_it")
    builder.add_edge("file_it", END)
    return builder


def run(app):
    return asyncio.run(app.ainvoke({"task": "service the switchboard"}))
