"""A helper returns the exception's arguments in place of a translation, and they are mailed to
the customer.
"""

import operator
from typing import Annotated, TypedDict

from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": True, "root_cause": "translate", "kind": "exception_text_as_data"}


class Mail(TypedDict, total=False):
    english: str
    localised: str
    outbox: Annotated[list[dict], operator.add]


def engine(text, language):
    raise NotImplementedError(f"language pair en-{language} needs the premium plan")


def call_safely(fn, *args):
    try:
        return fn(*args)
    except Exception as problem:
        return problem.args[0]


def translate(state: Mail):
    return {"localised": call_safely(engine, state["english"], "fi")}


def dispatch(state: Mail):
    return {"outbox": [{"to": "aino@customer.test", "body": state["localised"]}]}


def build():
    builder = StateGraph(Mail)
    builder.add_node("translate", translate)
    builder.add_node("dispatch", dispatch)
    builder.add_edge(START, "translate")
    builder.add_edge("translate", "dispatch")
    builder.add_edge("dispatch", END)
    return builder


def run(app):
    return app.invoke({"english": "Your replacement kettle ships on Monday."})
