"""A writer and a critic take turns, with the roles swapped for the critic, until three drafts
exist.
"""

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langgraph.graph import END, START, MessagesState, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}

State = MessagesState
writer = GenericFakeChatModel(
    messages=iter(
        [
            "Bees matter.",
            "Bees matter because they pollinate crops.",
            "Bees pollinate apples and almonds, so plant flowers for them.",
        ]
    )
)
critic = GenericFakeChatModel(
    messages=iter(
        [
            "The draft fails to say why. Give a reason.",
            "Better, but examples are missing. End with an action.",
        ]
    )
)


def generate(state: State):
    return {"messages": [writer.invoke(state["messages"])]}


def reflect(state: State):
    swap = {"ai": HumanMessage, "human": AIMessage}
    first, *rest = state["messages"]
    notes = critic.invoke([first, *(swap[m.type](m.content) for m in rest)])
    return {"messages": [HumanMessage(notes.content)]}


def build():
    graph = StateGraph(State)
    graph.add_sequence([generate])
    graph.add_edge(START, "generate")
    graph.add_node(reflect)
    graph.add_conditional_edges(
        "generate", lambda s: END if len(s["messages"]) >= 6 else "reflect", ["reflect", END]
    )
    graph.add_edge("reflect", "generate")
    return graph


def run(app):
    return app.invoke({"messages": [HumanMessage("Write one line on bees.")]})
