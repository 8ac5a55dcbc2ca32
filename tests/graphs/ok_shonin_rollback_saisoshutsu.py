"""広い except が interrupt() を捕まえるが、ロックを外してから再送出するので、実行は正しく一時停止する。"""

from typing import TypedDict

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

EXPECT = {"faulty": False, "root_cause": None, "kind": "interrupt_swallowed"}


class State(TypedDict, total=False):
    kingaku: int
    shonin: bool
    kekka: str


CONFIG = {"configurable": {"thread_id": "t-10"}}


def COMPILE():
    return {"checkpointer": InMemorySaver()}


LOCKS = set()


def shonin_irai(state: State):
    LOCKS.add("keihi")
    try:
        kotae = interrupt(f"{state['kingaku']}円の経費を承認しますか。")
    except Exception:
        LOCKS.discard("keihi")
        raise
    LOCKS.discard("keihi")
    return {"shonin": kotae == "はい"}


def seisan(state: State):
    return {"kekka": "精算しました。" if state["shonin"] else "差し戻しました。"}


def build():
    graph = StateGraph(State)
    graph.add_node("shonin_irai", shonin_irai)
    graph.add_node("seisan", seisan)
    graph.add_edge(START, "shonin_irai")
    graph.add_edge("shonin_irai", "seisan")
    return graph


def run(app):
    return app.invoke({"kingaku": 12800}, CONFIG), app.invoke(Command(resume="はい"), CONFIG)
