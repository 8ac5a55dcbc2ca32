"""The subagent's job is to explain a failed request in a log, so its valid result reads like a
provider error. The executor checks the middleware's mark, which is absent.

Healthy twin for https://github.com/bytedance/deer-flow/issues/4041
"""

from typing import TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "fallback_reply_as_result"}


class State(TypedDict, total=False):
    task: str
    status: str
    result: str
    board: str


def replies():
    yield "Model request failed: 400 means that the request was malformed. Check its settings."


@wrap_model_call
def end_gracefully(request, handler):
    try:
        return handler(request)
    except ValueError as exc:
        return AIMessage(f"Model request failed: {exc}", additional_kwargs={"stand_in": True})


worker = create_agent(GenericFakeChatModel(messages=replies()), middleware=[end_gracefully])


def run_subtask(state: State):
    last = worker.invoke({"messages": [HumanMessage(state["task"])]})["messages"][-1]
    status = "failed" if last.additional_kwargs.get("stand_in") else "completed"
    return {"status": status, "result": last.text}


def update_board(state: State):
    done = int(state["status"] == "completed")
    return {"board": f"{done} of 1 subtasks done."}


def build():
    graph = StateGraph(State)
    graph.add_sequence([run_subtask, update_board])
    graph.add_edge(START, "run_subtask")
    return graph


def run(app):
    return app.invoke({"task": "Explain this line of last week's log: Model request failed: 400"})
