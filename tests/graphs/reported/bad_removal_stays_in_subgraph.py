"""A subgraph removes a private note, but the parent merges by id and keeps its own copy.

The note ends up in the transcript for the tenant.

Report: https://github.com/langchain-ai/langgraph/issues/5755
"""

from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage
from langgraph.graph import START, MessagesState, StateGraph

EXPECT = {"faulty": True, "root_cause": "drop_private", "kind": "subgraph_removal_lost"}


class State(MessagesState):
    transcript: str


def drop_private(state: State):
    return {"messages": [RemoveMessage(m.id) for m in state["messages"] if m.name == "staff"]}


def export(state: State):
    return {"transcript": "\n".join(m.content for m in state["messages"])}


def build():
    tidy = StateGraph(State)
    tidy.add_node(drop_private)
    tidy.add_edge(START, "drop_private")
    graph = StateGraph(State)
    graph.add_sequence([("tidy", tidy.compile()), export])
    graph.add_edge(START, "tidy")
    return graph


def run(app):
    messages = [
        HumanMessage("Could the rent stay the same next year?", id="m1"),
        HumanMessage("The owner would settle for two percent.", name="staff", id="m2"),
        AIMessage("The owner proposes a rise of four percent.", id="m3"),
    ]
    return app.invoke({"messages": messages})
