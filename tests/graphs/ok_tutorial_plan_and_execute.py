"""A planner lists steps, an executor does one at a time, and a replanner empties the plan and
answers.
"""

import operator
from typing import Annotated, TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.output_parsers import JsonOutputParser
from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "tutorial"}


class State(TypedDict, total=False):
    objective: str
    plan: list[str]
    past_steps: Annotated[list[tuple], operator.add]
    response: str


planner = GenericFakeChatModel(
    messages=iter(
        [
            '{"steps": ["Find the author of Kokoro", "Find his birthplace"]}',
            '{"steps": ["Find where Soseki was born"]}',
            '{"steps": [], "response": "The author, Natsume Soseki, was born in Edo."}',
        ]
    )
)
worker = GenericFakeChatModel(
    messages=iter(["Natsume Soseki wrote Kokoro.", "He was born in Edo, now Tokyo."])
)
chain = planner | JsonOutputParser()


def make_plan(state: State):
    return {"plan": chain.invoke(state["objective"])["steps"]}


def execute(state: State):
    step = state["plan"][0]
    return {"past_steps": [(step, worker.invoke(step).text)]}


def replan(state: State):
    act = chain.invoke(f"{state['objective']}\nDone: {state['past_steps']}")
    return {"plan": act["steps"], **({"response": act["response"]} if "response" in act else {})}


def build():
    graph = StateGraph(State)
    graph.add_node("make_plan", make_plan)
    graph.add_node("execute", execute)
    graph.add_node("replan", replan)
    graph.add_edge(START, "make_plan")
    graph.add_edge("make_plan", "execute")
    graph.add_edge("execute", "replan")
    graph.add_conditional_edges(
        "replan", lambda s: END if s.get("response") else "execute", ["execute", END]
    )
    return graph


def run(app):
    return app.invoke({"objective": "Where was the author of Kokoro born?"})
