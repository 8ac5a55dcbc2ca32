"""Calls to models, tools and retrievers, as a run records them."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.outputs import LLMResult
from langgraph.types import Command

from argus._invocation import Invocation
from argus._langgraph.caught.catches import Catches

_FINISH_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason")


@dataclass(slots=True)
class Call:
    """The native recorder reads these fields."""

    kind: str
    name: str
    agent: str | None
    # The id of the tool call that it runs inside.
    parent: str | None
    id: str | None = None
    location: str | None = None
    arguments: object = None
    # For a model: its messages, and the tools that it is offered.
    given: object = None
    tools: object = None
    result: object = None
    finish_reason: str | None = None
    tokens: tuple[int, int, int] = (0, 0, 0)
    error: Mapping[str, object] | None = None
    began: float = field(default_factory=time.perf_counter)

    def take(self, output: object) -> None:
        if isinstance(output, LLMResult):
            self._take_reply(output)
        elif isinstance(output, ToolMessage):
            self.result = output.content
            if output.status == "error" and self.error is None:
                self.error = {"type": "ToolError", "message": output.text.removeprefix("Error: ")}
        elif isinstance(output, Command):
            # Its messages carry ids, which would make identical results look different.
            self.result = next((reply.content for reply in _closing_replies(output.update)), "")
        else:
            self.result = output

    def note_catches(self, catches: Catches) -> None:
        """A tool that made up its result when it caught an exception has failed."""
        if self.error is None and (cause := catches.failure()):
            result = self.result if type(self.result) is str else "a fallback"
            said = f"it caught that, and returned {result}"
            self.error = {"type": cause.name, "message": said, "traceback": [cause.place]}

    def end(self, invocation: Invocation, step: int) -> None:
        seconds = time.perf_counter() - self.began
        with invocation.lock:
            if invocation.recording is not None:
                invocation.recording.add_call(step, self, seconds)

    def _take_reply(self, output: LLMResult) -> None:
        generation = next((one for several in output.generations for one in several), None)
        if generation is None:
            return
        message = getattr(generation, "message", None)
        details = {
            **(generation.generation_info or {}),
            **getattr(message, "response_metadata", {}),
        }
        self.result = ("assistant", generation.text) if message is None else message
        self.finish_reason = next((str(details[k]) for k in _FINISH_KEYS if details.get(k)), None)
        if usage := getattr(message, "usage_metadata", None):
            cached = (usage.get("input_token_details") or {}).get("cache_read")
            counts = usage.get("input_tokens"), usage.get("output_tokens"), cached
        else:
            usage = (output.llm_output or {}).get("token_usage")
            usage = usage if isinstance(usage, dict) else {}
            counts = usage.get("prompt_tokens"), usage.get("completion_tokens"), None
        self.tokens = _count(counts[0]), _count(counts[1]), _count(counts[2])


def _count(tokens: Any) -> int:
    return max(0, int(tokens or 0))


def _closing_replies(update: object) -> Iterator[ToolMessage]:
    for items in update.values() if isinstance(update, dict) else ():
        if type(items) is list and items and ToolMessage in type(items[-1]).__mro__:
            yield items[-1]
