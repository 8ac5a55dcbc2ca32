"""The history is replaced by a very short summary that still holds every fact the answer needs."""

from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import HumanMessage, RemoveMessage, SystemMessage
from langgraph.graph import MessagesState, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "history_lost_in_summary"}


class 对话(MessagesState):
    摘要: str


摘要模型 = FakeListChatModel(responses=["两人，周五去杭州，二等座。"])
模型 = FakeListChatModel(responses=["好的，您的需求是周五去杭州的两张二等座车票。"])


def 压缩(state: 对话):
    旧消息 = state["messages"][:-1]
    摘要 = 摘要模型.invoke([*旧消息, HumanMessage("请概括以上对话。")]).content
    return {"摘要": 摘要, "messages": [RemoveMessage(id=m.id) for m in 旧消息]}


def 回答(state: 对话):
    return {"messages": [模型.invoke([SystemMessage(state["摘要"]), *state["messages"]])]}


def build():
    flow = StateGraph(对话)
    flow.add_sequence([压缩, 回答])
    flow.set_entry_point("压缩")
    return flow


def run(app):
    return app.invoke(
        {
            "messages": [
                ("user", "你好，我想周五坐高铁去杭州。"),
                ("ai", "好的，请问几位乘客？"),
                ("user", "两个人，二等座就可以。"),
                ("ai", "明白了，还有别的要求吗？"),
                ("user", "没有了，帮我复述一下。"),
            ]
        }
    )
