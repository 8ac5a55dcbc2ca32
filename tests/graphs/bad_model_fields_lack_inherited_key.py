"""A factory's node returns the model's valid JSON as a type that inherits allergens, but the
model left that key out, so the menu declares none.
"""

import json
from typing import TypedDict

from langchain_core.language_models.fake_chat_models import FakeListChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "read_label", "kind": "promised_key_missing"}


class Safety(TypedDict):
    allergens: list[str]


class Dish(Safety):
    dish: str
    kcal: int


class Menu(TypedDict, total=False):
    label: str
    dish: str
    kcal: int
    allergens: list[str]
    line: str


def extractor(llm):
    def node(m: Menu) -> Dish:
        return json.loads(llm.invoke(m["label"]).content)

    return node


def typeset(m: Menu):
    return {
        "line": f"{m['dish']}, {m['kcal']} kcal, {', '.join(m.get('allergens', ['allergen free']))}"
    }


def build():
    llm = FakeListChatModel(responses=['{"dish": "Pesto pasta", "kcal": 640}'])
    return (
        StateGraph(Menu)
        .add_sequence([("read_label", extractor(llm)), typeset])
        .add_edge(START, "read_label")
    )


def run(app):
    return app.invoke({"label": "Pesto pasta, 640 kcal. Contains cashew and milk."})
