"""Only an index changes in the state, but it is a cursor: each pass prints a different guest's
badge.
"""

from dataclasses import dataclass

from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "loop_without_progress"}

PRINTED = []


@dataclass
class Badges:
    guests: list[str]
    n: int = 0


def print_badge(b: Badges):
    PRINTED.append(b.guests[b.n].upper())
    return {"n": b.n + 1}


def build():
    g = StateGraph(Badges).add_node(print_badge).add_edge(START, "print_badge")
    return g.add_conditional_edges(
        "print_badge", lambda b: END if b.n == len(b.guests) else "print_badge"
    )


def run(app):
    return app.invoke({"guests": ["Ana", "Bo", "Cyrus", "Dee", "Eli"]}), PRINTED
