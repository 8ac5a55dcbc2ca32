"""The vector store is down, the node returns no passages, and the model states a warranty term
from nothing.
"""

import asyncio
import logging
from typing import TypedDict

from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langgraph.graph import StateGraph

EXPECT = {"faulty": True, "root_cause": "retrieve", "kind": "default_after_exception"}


class Rag(TypedDict, total=False):
    question: str
    passages: list[str]
    reply: str


class Index:
    async def nearest(self, text, k):
        raise OSError("collection 'manuals' is not loaded")


llm = FakeListChatModel(
    responses=["According to the manual, the compressor is covered for twelve years."]
)
prompt = ChatPromptTemplate.from_template("Answer from the manual.\n{passages}\nQ: {question}")


async def retrieve(state: Rag):
    try:
        hits = await Index().nearest(state["question"], k=4)
    except Exception:
        logging.getLogger(__name__).info("retrieval skipped")
        return {"passages": []}
    return {"passages": [h.text for h in hits]}


async def generate(state: Rag):
    return {"reply": await (prompt | llm | StrOutputParser()).ainvoke(state)}


def build():
    flow = StateGraph(Rag)
    flow.add_sequence([retrieve, generate])
    flow.set_entry_point("retrieve")
    return flow


def run(app):
    return asyncio.run(app.ainvoke({"question": "How long is the compressor under warranty?"}))
