"""Ten runs of one agent, which every source of runs must judge alike. A model wrote them."""

import json
from dataclasses import dataclass

from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.tools import StructuredTool

from spans import chat, trace
from support import ToolModel


@dataclass
class Story:
    request: str
    # Each is a tool's name, its arguments and its result.
    calls: list
    answer: str
    # The kind of the one alarm, and the tool that is blamed.
    alarm: tuple | None


BERTH = ("find_berth", {"boat": "Petrel"}, '{"berth_id": "BR-20417", "free": true}')
BOOKED = ("book_berth", {"berth_id": "BR-20417"}, '{"booking": "K-88213", "status": "confirmed"}')
DOWN = ("book_berth", {"berth_id": "BR-20417"}, "The booking service is unavailable right now.")
ASK = "Book a berth for the Petrel."
DONE = "I have booked berth BR-20417 for you."

STORIES = {
    "healthy": Story(ASK, [BERTH, BOOKED], DONE, None),
    "ignored failure": Story(ASK, [BERTH, DOWN], DONE, ("tool_failure", "book_berth")),
    "admitted failure": Story(ASK, [BERTH, DOWN], "Sorry, I could not book it.", None),
    "nothing found": Story(
        "When is high tide at Hull?",
        [("search_tides", {"port": "Hull"}, '{"results": []}')],
        "High tide at Hull is at 09:42, at 7.3 metres.",
        ("tool_failure", "search_tides"),
    ),
    "claim with no call": Story(ASK, [BERTH], DONE, ("false_claim", None)),
    "promise": Story(ASK, [BERTH], "It is free. Let me book it now.", ("unfinished", None)),
    "slip in an id": Story(
        ASK,
        [BERTH, ("book_berth", {"berth_id": "BR-20471"}, BOOKED[2])],
        "It is booked.",
        ("invented_id", "book_berth"),
    ),
    "written twice": Story(
        ASK,
        [BERTH, BOOKED, (*BOOKED[:2], BOOKED[2].replace("213", "214"))],
        DONE,
        ("duplicate_write", "book_berth"),
    ),
    "loop": Story(ASK, [BERTH] * 4, "Berth BR-20417 is free.", ("repeated_call", "find_berth")),
    "waiting for a job": Story(
        "Is the survey ready?",
        [
            ("get_survey", {"boat": "Petrel"}, json.dumps({"status": status}))
            for status in ("drying", "drying", "drying", "drying", "complete")
        ],
        "The survey is complete.",
        None,
    ),
}


def as_transcript(story):
    return chat(story.request, *story.calls, ("say", story.answer))


def as_spans(story):
    return trace(story.calls, story.answer, asked=story.request)


def as_agent(story, **settings):
    """A `create_agent` whose model and tools play the story."""
    results = iter([result for _, _, result in story.calls])

    def play(**_):
        return next(results)

    replies = [
        AIMessage("", tool_calls=[{"name": name, "args": arguments, "id": f"c{number}"}])
        for number, (name, arguments, _) in enumerate(story.calls)
    ]
    tools = [
        StructuredTool(name=name, description=name, args_schema={"type": "object"}, func=play)
        for name in {name for name, _, _ in story.calls}
    ]
    model = ToolModel(messages=iter([*replies, AIMessage(story.answer)]))
    return create_agent(model, tools, **settings)
