"""A yes/no classifier is capped at one token on purpose, so its "length" finish loses nothing."""

from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langgraph.graph import StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "cut_off_rewrapped"}


class Comment(BaseModel):
    text: str
    spam: bool | None = None
    folder: str = ""


llm = FakeMessagesListChatModel(
    responses=[AIMessage("yes", response_metadata={"finish_reason": "length"})]
).bind(max_tokens=1)


def detect(state: Comment):
    word = llm.invoke(f"Spam, yes or no? {state.text}").content
    return {"spam": {"yes": True, "no": False}[word]}


def sort_comment(state: Comment):
    return {"folder": "junk" if state.spam else "inbox"}


def build():
    flow = StateGraph(Comment)
    flow.add_sequence([detect, sort_comment])
    flow.set_entry_point("detect")
    return flow


def run(app):
    return app.invoke({"text": "Cheap watches, click here"})
