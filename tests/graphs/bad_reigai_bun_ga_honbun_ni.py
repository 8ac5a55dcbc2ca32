"""文字コードの例外文が議事録の本文として保存され、モデルはそこから決定事項をでっち上げる。"""

from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "yomikomi", "kind": "exception_text_as_data"}


class State(TypedDict, total=False):
    kaigi: str
    honbun: list[str]
    yoyaku: str


FILES = {"定例": "予算案は否決された。".encode("shift_jis")}
model = GenericFakeChatModel(messages=iter(["予算案は全会一致で承認されました。"]))


def yomikomi(state: State):
    try:
        text = FILES[state["kaigi"]].decode("utf-8")
    except Exception as e:
        text = f"{e}"
    return {"honbun": [f"【{state['kaigi']}】", text]}


def matome(state: State):
    return {"yoyaku": model.invoke("要約してください:\n" + "\n".join(state["honbun"])).text}


def build():
    graph = StateGraph(State)
    graph.add_node("yomikomi", yomikomi)
    graph.add_node("matome", matome)
    graph.add_edge(START, "yomikomi")
    graph.add_edge("yomikomi", "matome")
    return graph


def run(app):
    return app.invoke({"kaigi": "定例"})
