"""Decides at each pause whether a replay goes on: only where the original was told to."""

from __future__ import annotations

import re
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langgraph.errors import GraphInterrupt
from langgraph.types import Command, Overwrite

from argus import _native
from argus._errors import ReplayError
from argus._replay.revive import Lost, revive
from argus._replay.start import Start


class Pauses:
    def __init__(self, original: _native.Run, builder: Any, start: Start) -> None:
        self._builder = builder
        self._start = start
        self._summary = original.summary()
        resumes = start.recipe.get("resumes", [])
        ends = [resume["after_step"] + 1 for resume in resumes[1:]] + [len(start.steps)]
        # Each time that the original was resumed, with the steps that this let run.
        self._resumes = [
            (resume, start.steps[resume["after_step"] + 1 : end])
            for resume, end in zip(resumes, ends, strict=False)
            if resume["after_step"] >= start.index - 1
        ]

    def breakpoints(self, app: Any) -> dict[str, list[str]]:
        """Today's and the original's, which may have been given only when it was invoked."""
        recorded = self._start.recipe.get("breakpoints")
        steps = self._start.steps
        is_unexplained = not (recorded or (steps and steps[-1]["status"] == "interrupted"))
        if self._summary["status"] == "interrupted" and is_unexplained:
            # The run does not say where it paused, so any node that it did not reach may be next.
            recorded = {"before": self._builder.nodes.keys() - {step["node"] for step in steps}}
        found = {}
        for side in ("before", "after"):
            name = f"interrupt_{side}_nodes"
            wanted = {*getattr(app, name), *(recorded or {}).get(side, ())}
            found[name] = [node for node in self._builder.nodes if wanted & {node, "*"}]
        return found

    def way_on(self, waiting: set[str], questions: list[Any]) -> Command[Any] | None:
        """What took the original on to the `waiting` nodes, if anything did.

        `questions` are those that the nodes asked with `interrupt`. A breakpoint asks none.
        """
        for position, (resume, steps) in enumerate(self._resumes):
            if not waiting <= {step["node"] for step in steps}:
                continue
            if resume["value"] is None if questions else self._is_spent(resume, waiting):
                continue
            del self._resumes[: position + 1]
            edits = self._edits(steps, waiting)
            return Command(update=edits or None, resume=_answer(resume["value"], questions))
        return None

    def _is_spent(self, resume: dict[str, Any], waiting: set[str]) -> bool:
        """A replay that starts at a node has passed the breakpoint before it by starting there."""
        is_first = resume["after_step"] < self._start.index and not self._start.is_entry
        return is_first and not any("/" in node for node in waiting)

    def _edits(self, steps: list[dict[str, Any]], waiting: set[str]) -> list[tuple[str, object]]:
        """An approval is for the state as the person left it."""
        if not steps or any("/" in node for node in waiting):
            return []
        edits = self._start.edits(steps[0])
        earlier = self._start.steps[: steps[0]["index"]]
        has_moved = self._start.is_entry or any(
            step["status"] == "completed" for step in earlier[self._start.index :]
        )
        # LangGraph takes one `Overwrite` of a field in a step, and the start has used it.
        if not has_moved and any(isinstance(value, Overwrite) for _, value in edits):
            raise ReplayError("the state was edited in the pause at this node; start earlier")
        return edits

    def is_short(self, replay: _native.Run) -> bool:
        """Whether a replay that has paused left out any of what its original is judged by."""
        steps = self._start.steps
        alarms = [found for found in self._summary["detections"] if found["severity"] != "info"]
        needed = {*(found["node"] for found in alarms), *(step["node"] for step in steps[-1:])}
        present = {node for node in needed if str(node).partition("/")[0] in self._builder.nodes}
        reached = {step["node"] for step in replay.steps()}
        unused = [
            resume for resume, _ in self._resumes if resume["after_step"] >= self._start.index
        ]
        return self._summary["status"] != "interrupted" or bool(unused or present - reached)


class Whereabouts(BaseCallbackHandler):
    """Learns where a graph has paused. Its state does not tell that before a first checkpoint."""

    run_inline = True
    ignore_chat_model = True

    def __init__(self) -> None:
        # A place is a checkpoint's namespace, such as `outer:ID|inner:ID`.
        self._running: dict[UUID, str] = {}
        self._paused: set[str] = set()

    def on_chain_start(self, *_: Any, run_id: UUID, metadata: Any = None, **__: Any) -> None:
        self._running[run_id] = (metadata or {}).get("langgraph_checkpoint_ns", "")

    def on_chain_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if isinstance(error, GraphInterrupt):
            self._paused.add(self._running.get(run_id, ""))

    def take_waiting(self, app: Any, thread_id: object, was_asked: bool) -> set[str]:
        """The nodes that would run next. One inside a subgraph is `parent/child`."""
        places = self._paused - {""}
        self._paused = set()
        self._running = {}
        innermost = [a for a in places if not any(b.startswith(f"{a}|") for b in places)]
        waiting = set()
        for place in innermost or [""]:
            path = [part.partition(":")[0] for part in place.split("|") if ":" in part]
            if was_asked:
                waiting.add("/".join(path))
                continue
            config = {"configurable": {"thread_id": thread_id, "checkpoint_ns": place}}
            try:
                waiting.update("/".join([*path, node]) for node in app.get_state(config).next)
            except ValueError:  # A subgraph that LangGraph cannot find in its node.
                waiting.add("/".join([*path, "?"]))
        return waiting


def _answer(stored: object, questions: list[Any]) -> object:
    """Answers that were given by interrupt id go to the new interrupts, in order."""
    try:
        value = revive(stored)
    except Lost as why:
        raise ReplayError(f"the answer to an interrupt is not whole ({why})") from None
    if (
        isinstance(value, dict)
        and value
        and all(re.fullmatch("[0-9a-f]{32}", str(k)) for k in value)
    ):
        return {asked.id: answer for asked, answer in zip(questions, value.values(), strict=False)}
    return value
