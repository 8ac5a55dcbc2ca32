"""The run stops before the tools, a person corrects the tool call with update_state, and the
run goes on.
"""

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}

State = MessagesState


def COMPILE():
    return {"checkpointer": InMemorySaver(), "interrupt_before": ["tools"]}


@tool
def forecast(city: str) -> str:
    """Give a city's forecast."""
    return f"Light rain in {city}, 14 degrees."


model = GenericFakeChatModel(
    messages=iter(
        [
            AIMessage("", tool_calls=[{"name": "forecast", "args": {"city": "Perth"}, "id": "c1"}]),
            "Expect light rain and 14 degrees in Perth, Scotland.",
        ]
    )
)


def assistant(state: State):
    return {"messages": [model.invoke(state["messages"])]}


def build():
    graph = StateGraph(State)
    graph.add_node("assistant", assistant)
    graph.add_edge(START, "assistant")
    graph.add_node("tools", ToolNode([forecast]))
    graph.add_conditional_edges("assistant", tools_condition)
    graph.add_edge("tools", "assistant")
    return graph


def run(app):
    config = {"configurable": {"thread_id": "edit"}}
    last = app.invoke({"messages": [HumanMessage("Weather in Perth?")]}, config)["messages"][-1]
    call = {**last.tool_calls[0], "args": {"city": "Perth, Scotland"}}
    app.update_state(config, {"messages": [AIMessage("", tool_calls=[call], id=last.id)]})
    return app.invoke(None, config)
