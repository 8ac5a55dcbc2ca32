"""The model prints its call in `<tool_call>` tags, so no reminder is set and the markup is the
reply.
"""

from langchain.agents import create_agent
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

EXPECT = {"faulty": True, "root_cause": "model", "kind": "tool_call_as_text"}


class Playback(FakeMessagesListChatModel):
    def bind_tools(self, tools, **kwargs):
        return self


@tool
def set_reminder(time: str, text: str) -> str:
    """设置提醒。"""
    return f"已设置{time}的提醒：{text}"


模型 = Playback(
    responses=[
        AIMessage(
            '好的，马上为您设置。\n<tool_call>\n{"name": "set_reminder", "arguments": {"time": "08:00", "text": "吃药"}}\n</tool_call>'
        )
    ]
)


def build():
    return create_agent(模型, [set_reminder], system_prompt="你是生活助手。").builder


def run(app):
    return app.invoke({"messages": [("user", "明早八点提醒我吃药。")]})
