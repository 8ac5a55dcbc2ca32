"""The model has no native tool calling; the graph parses its JSON text, runs the tool and gets a
final answer.
"""

import json

from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.graph import END, START, MessagesState, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "tool_call_as_text"}


@tool
def convert_miles(miles: float) -> str:
    """Convert miles to kilometres."""
    return f"{miles * 1.609:.1f} km"


llm = FakeListChatModel(
    responses=['{"name": "convert_miles", "arguments": {"miles": 26.2}}', "A marathon is 42.2 km."]
)


def reason(state: MessagesState):
    return {"messages": [llm.invoke(state["messages"])]}


def perform(state: MessagesState):
    request = json.loads(state["messages"][-1].content)
    return {
        "messages": [HumanMessage(f"Observation: {convert_miles.invoke(request['arguments'])}")]
    }


def build():
    flow = StateGraph(MessagesState)
    flow.add_sequence([perform, reason])
    flow.add_edge(START, "reason")
    flow.add_conditional_edges(
        "reason", lambda s: "perform" if s["messages"][-1].content.startswith("{") else END
    )
    return flow


def run(app):
    return app.invoke({"messages": [("user", "What is 26.2 miles in kilometres?")]})
