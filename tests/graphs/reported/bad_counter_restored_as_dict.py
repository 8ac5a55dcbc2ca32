"""A Counter comes back from the checkpoint as a dict, whose `update` replaces instead of adding.

After the pause the postal votes overwrite the hall votes, and the wrong option wins.

Report: https://github.com/langchain-ai/langgraph/issues/8184
"""

from collections import Counter
from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": True, "root_cause": "add_postal", "kind": "type_lost_in_checkpoint"}


class State(TypedDict, total=False):
    ballots: list[str]
    tally: Counter
    winner: str


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def count_hall(state: State):
    return {"tally": Counter(state["ballots"])}


def add_postal(state: State):
    postal = interrupt("Enter the postal votes.")
    tally = state["tally"].copy()
    tally.update(postal)
    return {"tally": tally}


def declare(state: State):
    return {"winner": max(state["tally"], key=state["tally"].get)}


def build():
    graph = StateGraph(State)
    graph.add_sequence([count_hall, add_postal, declare])
    graph.add_edge(START, "count_hall")
    return graph


def run(app):
    config = {"configurable": {"thread_id": "vote"}}
    app.invoke({"ballots": ["pond"] * 5 + ["orchard"] * 2}, config)
    return app.invoke(Command(resume={"pond": 1, "orchard": 2}), config)
