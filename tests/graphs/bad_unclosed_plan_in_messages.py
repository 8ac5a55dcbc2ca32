"""The planner's JSON array is never closed, yet it goes on as a message; the executor picks
out whole objects by regex and silently skips the last step.
"""

import re

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langgraph.graph import START, MessagesState, StateGraph

EXPECT = {"faulty": True, "root_cause": "planner", "kind": "unparsed_json_passed_on"}


class Work(MessagesState):
    executed: list[str]


class Planner:
    llm = FakeListChatModel(
        responses=['[{"do": "stop service"}, {"do": "copy data"}, {"do": "start service"']
    )

    def __call__(self, w: Work):
        return {
            "messages": [
                self.llm.invoke(
                    [SystemMessage("Reply with a JSON array of steps."), *w["messages"]]
                )
            ]
        }


def executor(w: Work):
    steps = re.findall(r'\{"do": "([^"]+)"\}', w["messages"][-1].content)
    return {"executed": steps, "messages": [AIMessage("The move is complete.")]}


def build():
    planning = StateGraph(Work).add_node("planner", Planner()).add_edge(START, "planner")
    return (
        StateGraph(Work)
        .add_sequence([("planning", planning.compile()), executor])
        .add_edge(START, "planning")
    )


def run(app):
    return app.invoke({"messages": [HumanMessage("Move the wiki to the new disk.")]})
