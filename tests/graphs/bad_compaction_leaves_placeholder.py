"""The summariser returns nothing, a placeholder replaces the history, and the user's budget is
forgotten.
"""

from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import HumanMessage, RemoveMessage, SystemMessage
from langgraph.graph import MessagesState, StateGraph

EXPECT = {"faulty": True, "root_cause": "compact", "kind": "history_lost_in_summary"}


class Chat(MessagesState):
    recap: str


summariser = FakeListChatModel(responses=[""])
llm = FakeListChatModel(responses=["I suggest the Aurora Pro at 2,900 pounds."])


def compact(state: Chat):
    old = state["messages"][:-1]
    recap = summariser.invoke([*old, HumanMessage("Sum up the above.")]).content
    return {
        "recap": recap or "(earlier conversation omitted)",
        "messages": [RemoveMessage(id=m.id) for m in old],
    }


def advise(state: Chat):
    return {"messages": [llm.invoke([SystemMessage(state["recap"]), *state["messages"]])]}


def build():
    builder = StateGraph(Chat)
    builder.add_sequence([compact, advise])
    builder.set_entry_point("compact")
    return builder


def run(app):
    return app.invoke(
        {
            "messages": [
                ("user", "I need a digital piano for 600 pounds at most."),
                ("ai", "Do you want weighted keys?"),
                ("user", "Yes, all 88, and it must fit a narrow hallway."),
                ("ai", "Noted: slim, 88 weighted keys, up to 600."),
                ("user", "So which should I buy?"),
            ]
        }
    )
