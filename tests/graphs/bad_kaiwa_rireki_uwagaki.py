"""会話の欄に reducer がなく、検索ノードが資料だけを返すため、利用者の質問が消えたまま回答が作られる。"""

from typing import TypedDict

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage
from langgraph.graph import START, StateGraph

EXPECT = {"faulty": True, "root_cause": "kensaku", "kind": "history_overwritten"}


class State(TypedDict, total=False):
    kaiwa: list[AnyMessage]


model = GenericFakeChatModel(messages=iter(["どのようなご用件でしょうか。"]))


def kensaku(state: State):
    return {"kaiwa": [SystemMessage("資料: 返品は到着後14日以内。送料は当店負担。")]}


def kaito(state: State):
    return {"kaiwa": state["kaiwa"] + [model.invoke(state["kaiwa"])]}


def build():
    graph = StateGraph(State)
    graph.add_node("kensaku", kensaku)
    graph.add_node("kaito", kaito)
    graph.add_edge(START, "kensaku")
    graph.add_edge("kensaku", "kaito")
    return graph


def run(app):
    return app.invoke(
        {
            "kaiwa": [
                HumanMessage("靴を買いました。"),
                AIMessage("ありがとうございます。"),
                HumanMessage("返品は何日以内ですか。"),
            ]
        }
    )
