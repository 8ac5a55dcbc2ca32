"""The router tidies a field only for its own comparison; nothing after it reads that field,
and the stored original is what is wanted.
"""

from langgraph.graph import START, StateGraph
from pydantic import BaseModel

EXPECT = {"faulty": False, "root_cause": None, "kind": "router_write_lost"}


class Call(BaseModel):
    caller: str
    spoken: str = "silence"
    queue: str = "lobby"


def pick_queue(call: Call):
    call.spoken = call.spoken.strip(" .!").lower()  # for matching only
    return "sales" if call.spoken == "sales" else "operator"


def build():
    g = StateGraph(Call)
    g.add_node("transcribe", lambda c: {"spoken": "Sales!"})
    g.add_node("sales", lambda c: {"queue": f"{c.caller} is with sales"})
    g.add_node("operator", lambda c: {"queue": f"{c.caller} is with the operator"})
    g.add_edge(START, "transcribe")
    return g.add_conditional_edges("transcribe", pick_queue, ["sales", "operator"])


def run(app):
    return app.invoke({"caller": "Line 4"})
