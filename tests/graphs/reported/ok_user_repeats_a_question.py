"""A node copies only other agents' turns from the shared chat log. The thread holds one question
and its answer twice because the user really asked twice.

Healthy twin for https://github.com/goruck/home-generative-agent/pull/622
"""

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "history_reingested"}

CHAT_LOG = []
ANSWERS = {
    "Is the garage shut?": "Yes, the garage is shut.",
    "How warm is the nursery?": "The nursery is at 19 degrees.",
}


class Assistant(GenericFakeChatModel):
    """Answers the first question that follows its own last reply."""

    def _generate(self, messages, *args, **kwargs):
        start = max((i + 1 for i, m in enumerate(messages) if m.type == "ai"), default=0)
        self.messages = iter([ANSWERS[messages[start].text]])
        return super()._generate(messages, *args, **kwargs)


model = Assistant(messages=iter([]))


class State(MessagesState):
    request: str
    log_position: int


def COMPILE():
    return {"checkpointer": InMemorySaver()}


def import_log(state: State):
    unread = CHAT_LOG[state.get("log_position", 0) :]
    texts = [entry["text"] for entry in unread if entry["agent"] != "house"]
    return {
        "messages": [HumanMessage(text) for text in [*texts, state["request"]]],
        "log_position": len(CHAT_LOG),
    }


def respond(state: State):
    return {"messages": [model.invoke(state["messages"])]}


def build():
    graph = StateGraph(State)
    graph.add_sequence([import_log, respond])
    graph.add_edge(START, "import_log")
    return graph


def run(app):
    config = {"configurable": {"thread_id": "hall"}}
    for request in ["Is the garage shut?", "How warm is the nursery?", "Is the garage shut?"]:
        result = app.invoke({"request": request}, config)
        CHAT_LOG.append({"agent": "house", "text": request})
    return result
