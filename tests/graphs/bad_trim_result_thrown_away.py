"""In a subgraph the lightening step discards its new list, so the bag stays overweight while
only the fuel counts down, and it is checked in anyway.
"""

from dataclasses import dataclass

from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": True, "root_cause": "lighten", "kind": "loop_without_progress"}


@dataclass
class Bag:
    weights: list[int]
    fuel: int = 5
    kilos: int = 0
    tag: str = "unchecked"


def without_heaviest(weights):
    return sorted(weights)[:-1]


def lighten(b: Bag):
    without_heaviest(b.weights)
    return {"weights": b.weights, "fuel": b.fuel - 1}


def build():
    fit = StateGraph(Bag).add_node("scale", lambda b: {"kilos": sum(b.weights)}).add_node(lighten)
    fit.add_edge(START, "scale").add_edge("lighten", "scale")
    fit.add_conditional_edges("scale", lambda b: "lighten" if b.kilos > 23 and b.fuel else END)
    g = StateGraph(Bag).add_sequence(
        [("fit", fit.compile()), ("check_in", lambda b: {"tag": f"Checked in at {b.kilos} kg"})]
    )
    return g.add_edge(START, "fit")


def run(app):
    return app.invoke({"weights": [9, 12, 4, 6]})
