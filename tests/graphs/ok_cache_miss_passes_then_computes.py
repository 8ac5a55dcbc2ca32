"""キャッシュにないときの KeyError を pass で流すが、その直後に本当の値を計算するので、初期値は使われない。"""

from typing import TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class State(TypedDict, total=False):
    omosa: int
    soryo: int
    annai: str


CACHE = {1: 620}


def soryo_keisan(state: State):
    soryo = None
    try:
        soryo = CACHE[state["omosa"]]
    except KeyError:
        pass
    if soryo is None:
        soryo = CACHE[state["omosa"]] = 500 + 120 * state["omosa"]
    return {"soryo": soryo}


def oshirase(state: State):
    return {"annai": f"送料は{state['soryo']}円です。"}


def build():
    graph = StateGraph(State)
    graph.add_node("soryo_keisan", soryo_keisan)
    graph.add_node("oshirase", oshirase)
    graph.add_edge(START, "soryo_keisan")
    graph.add_edge("soryo_keisan", "oshirase")
    return graph


def run(app):
    return app.invoke({"omosa": 4})
