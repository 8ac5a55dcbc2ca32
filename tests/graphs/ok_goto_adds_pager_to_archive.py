"""Every reading is archived by the static edge; a hot one is also sent to the pager by
Command. Both are meant to run and write separate keys.
"""

from dataclasses import dataclass
from typing import Literal

from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send

EXPECT = {"faulty": False, "root_cause": None, "kind": "goto_beside_edge"}


@dataclass
class Reading:
    celsius: float
    archived: str = "pending"
    page: str = "not needed"


def assess(r: Reading) -> Command[Literal["also_page_oncall"]]:
    # In addition to the archive edge, which must fire for every reading.
    extra = [Send("also_page_oncall", r)] if r.celsius > 8 else []
    return Command(goto=extra)


def build():
    g = StateGraph(Reading)
    g.add_node(assess)
    g.add_node("always_archive", lambda r: {"archived": f"fridge at {r.celsius} C"})
    g.add_node("also_page_oncall", lambda r: {"page": f"Check the fridge: {r.celsius} C"})
    g.add_edge(START, "assess")
    g.add_edge("assess", "always_archive")
    return g


def run(app):
    return app.invoke({"celsius": 11.5})
