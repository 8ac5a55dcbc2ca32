"""戻り値の型で `chui` は NotRequired なので、在庫が十分なときに省いても約束どおりである。"""

from typing import NotRequired, TypedDict

from langgraph.graph import START, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "promised_key_missing"}


class State(TypedDict, total=False):
    hinmei: str
    zaiko: int
    chui: str
    annai: str


class Zaiko(TypedDict):
    zaiko: int
    chui: NotRequired[str]


def zaiko_kakunin(state: State) -> Zaiko:
    kazu = {"急須": 42}[state["hinmei"]]
    return {"zaiko": kazu, "chui": "残りわずかです。"} if kazu < 5 else {"zaiko": kazu}


def annai_sakusei(state: State):
    return {"annai": f"{state['hinmei']}の在庫は{state['zaiko']}個です。{state.get('chui', '')}"}


def build():
    graph = StateGraph(State)
    graph.add_node("zaiko_kakunin", zaiko_kakunin)
    graph.add_node("annai_sakusei", annai_sakusei)
    graph.add_edge(START, "zaiko_kakunin")
    graph.add_edge("zaiko_kakunin", "annai_sakusei")
    return graph


def run(app):
    return app.invoke({"hinmei": "急須"})
