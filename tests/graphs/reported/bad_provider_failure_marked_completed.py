"""Middleware turns a subagent's provider exception into a marked assistant message. The executor
ignores the mark, records the subtask as completed and files the error text as its result.

Report: https://github.com/bytedance/deer-flow/issues/4041
"""

from typing import TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "run_subtask", "kind": "fallback_reply_as_result"}


class State(TypedDict, total=False):
    task: str
    status: str
    result: str
    board: str


def replies():
    raise ValueError("400: this deployment does not accept the temperature setting")
    yield


@wrap_model_call
def end_gracefully(request, handler):
    try:
        return handler(request)
    except ValueError as exc:
        return AIMessage(f"Model request failed: {exc}", additional_kwargs={"stand_in": True})


worker = create_agent(GenericFakeChatModel(messages=replies()), middleware=[end_gracefully])


def run_subtask(state: State):
    last = worker.invoke({"messages": [HumanMessage(state["task"])]})["messages"][-1]
    return {"status": "completed", "result": last.text}


def update_board(state: State):
    done = int(state["status"] == "completed")
    return {"board": f"{done} of 1 subtasks done."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([run_subtask, update_board])
    graph.add_edge(START, "run_subtask")
    return graph


def run(app):
    return app.invoke({"task": "Translate into Dutch: the ferry leaves at noon."})
