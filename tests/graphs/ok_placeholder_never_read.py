"""The thumbnail cannot be made and is left as None, but the plain-text channel never uses it."""

from typing import TypedDict

from langgraph.graph import StateGraph

EXPECT = {"faulty": False, "root_cause": None, "kind": "default_after_exception"}


class Story(TypedDict, total=False):
    title: str
    channel: str
    thumbnail: bytes | None
    sent: str


def render_preview(title):
    raise OSError("cannot open font resource")


def decorate(state: Story):
    try:
        image = render_preview(state["title"])
    except OSError:
        image = None
    return {"thumbnail": image}


def deliver(state: Story):
    if state["channel"] == "sms":
        return {"sent": f"News: {state['title']}"}
    picture = "with a picture" if state["thumbnail"] else "without a picture"
    return {"sent": f"Card '{state['title']}' {picture}"}


def build():
    workflow = StateGraph(Story)
    workflow.add_sequence([decorate, deliver])
    workflow.set_entry_point("decorate")
    return workflow


def run(app):
    return app.invoke({"title": "Library opens on Sundays", "channel": "sms"})
