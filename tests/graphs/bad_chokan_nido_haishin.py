"""長さの違う三つの枝が別々の辺で合流するため、朝刊が二度配信される。一通目には海外ニュースがない。"""

from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "haishin", "kind": "join_runs_twice"}


class State(TypedDict, total=False):
    tenki: str
    densha: str
    genbun: str
    kaigai: str
    bango: int


OUTBOX = []


def tenki_shutoku(state: State):
    return {"tenki": "東京は晴れ。"}


def unko_shutoku(state: State):
    return {"densha": "各線とも平常運転。"}


def kaigai_shutoku(state: State):
    return {"genbun": "The Paris book fair opens today."}


model = GenericFakeChatModel(messages=iter(["パリの書籍見本市が本日開幕。"]))


def honyaku(state: State):
    return {"kaigai": model.invoke(f"和訳してください: {state['genbun']}").text}


def haishin(state: State):
    OUTBOX.append(state["tenki"] + state["densha"] + state.get("kaigai", ""))
    return {"bango": len(OUTBOX)}


def build():
    graph = StateGraph(State)
    graph.add_sequence([kaigai_shutoku, honyaku, haishin])
    graph.add_edge(START, "kaigai_shutoku")
    graph.add_node(tenki_shutoku)
    graph.add_node(unko_shutoku)
    graph.add_edge(START, "tenki_shutoku")
    graph.add_edge(START, "unko_shutoku")
    graph.add_edge("tenki_shutoku", "haishin")
    graph.add_edge("unko_shutoku", "haishin")
    return graph


def run(app):
    return app.invoke({"bango": 0}), OUTBOX
