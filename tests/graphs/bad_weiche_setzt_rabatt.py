"""A router object sets the loyalty discount on the dataclass state; the write is lost and the
full price is billed.
"""

from dataclasses import dataclass
from typing import Literal

from langgraph.graph import END, START, StateGraph

EXPECT = {"faulty": True, "root_cause": "kunde_laden", "kind": "router_write_lost"}


@dataclass
class Korb:
    kunde: str
    summe: int
    jahre: int = 0
    rabatt: int = 0
    rechnung: str = "offen"


class Weiche:
    def __call__(self, k: Korb) -> Literal["abrechnen", "__end__"]:
        if k.jahre >= 5:
            k.rabatt = 15
        return "abrechnen" if k.summe else END


def build():
    g = StateGraph(Korb)
    g.add_node("kunde_laden", lambda k: {"jahre": {"Vogel": 9}[k.kunde]})
    g.add_node("abrechnen", lambda k: {"rechnung": f"{k.summe * (100 - k.rabatt) // 100} Euro"})
    g.add_edge(START, "kunde_laden")
    g.add_conditional_edges("kunde_laden", Weiche())
    return g


def run(app):
    return app.invoke({"kunde": "Vogel", "summe": 200})
