"""A subgraph removes a note only for its own use; the parent's staff log is meant to keep it.

Healthy twin for https://github.com/langchain-ai/langgraph/issues/5755
"""

from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langgraph.graph import START, MessagesState, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "subgraph_removal_lost"}


class State(MessagesState):
    transcript: str
    staff_log: str


def drop_private(state: State):
    return {"messages": [RemoveMessage(m.id) for m in state["messages"] if m.name == "staff"]}


def export(state: State):
    return {"transcript": "\n".join(m.content for m in state["messages"])}


def archive(state: State):
    return {"staff_log": "\n".join(m.content for m in state["messages"])}


def build():
    tidy = StateGraph(State)
    tidy.add_sequence([drop_private, export])
    tidy.add_edge(START, "drop_private")
    graph = StateGraph(State)
    graph.add_sequence([("tidy", tidy.compile()), archive])
    graph.add_edge(START, "tidy")
    return graph


def run(app):
    messages = [
        HumanMessage("Could the rent stay the same next year?", id="m1"),
        HumanMessage("The owner would settle for two percent.", name="staff", id="m2"),
        AIMessage("The owner proposes a rise of four percent.", id="m3"),
    ]
    return app.invoke({"messages": messages})
