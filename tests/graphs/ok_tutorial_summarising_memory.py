"""Over four turns a chatbot folds older messages into a summary and removes them."""

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import HumanMessage, RemoveMessage, SystemMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class State(MessagesState):
    summary: str


CONFIG = {"configurable": {"thread_id": "t-51"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


model = GenericFakeChatModel(
    messages=iter(
        [
            "Hello, Priya.",
            "The cello is a fine choice.",
            "Start with open strings and slow scales.",
            "You are Priya, and you are learning the cello.",
        ]
    )
)
summariser = GenericFakeChatModel(
    messages=iter(
        ["Priya is learning the cello and was advised to start with open strings and scales."]
    )
)


def converse(state: State):
    memory = [SystemMessage(f"So far: {state['summary']}")] if state.get("summary") else []
    return {"messages": [model.invoke(memory + state["messages"])]}


def summarise(state: State):
    summary = summariser.invoke([*state["messages"], HumanMessage("Summarise our talk.")]).text
    return {
        "summary": summary,
        "messages": [RemoveMessage(id=m.id) for m in state["messages"][:-2]],
    }


def build():
    graph = StateGraph(State)
    graph.add_sequence([converse])
    graph.add_edge(START, "converse")
    graph.add_node(summarise)
    graph.add_conditional_edges(
        "converse", lambda s: "summarise" if len(s["messages"]) > 4 else END, ["summarise", END]
    )
    return graph


def run(app):
    turns = ["I am Priya.", "I am learning the cello.", "Where do I start?", "Who am I?"]
    return [app.invoke({"messages": [HumanMessage(t)]}, CONFIG) for t in turns][-1]
