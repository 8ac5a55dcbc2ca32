"""The tree of LangChain runs that are under way, by run id."""

from __future__ import annotations

import collections
from dataclasses import dataclass, field
from uuid import UUID

from langchain_core.runnables.config import var_child_runnable_config

from argus import _log
from argus._http import tap
from argus._http.exchange import Exchange
from argus._invocation import Invocation
from argus._langgraph.calls import Call
from argus._langgraph.caught import tracing
from argus._langgraph.caught.catches import Catches
from argus._langgraph.steps import Step
from argus._langgraph.validators import Validators
from argus._wire.capture import Capture

_MOST_ABANDONED = 2000


@dataclass(slots=True)
class Root:
    """One call of the outermost watched graph, whose handler owns everything inside it."""

    handler: object
    invocation: Invocation
    open: set[UUID] = field(default_factory=set)
    is_paused: bool = False
    # The handlers of watched graphs inside it, and their validators by run id.
    guests: set[object] = field(default_factory=set)
    guest_validators: dict[UUID, list[Validators]] = field(default_factory=dict)


@dataclass(slots=True)
class Frame:
    # None once the run that it belongs to has ended.
    root: Root | None
    # The innermost step that it is, or is part of.
    step: Step | None = None
    role: str = "chain"
    name: str | None = None
    call: Call | None = None
    # The id of the innermost tool call that it runs inside.
    tool_call: str | None = None
    # For a graph: the superstep that it is in, and that superstep's round.
    superstep: tuple[object, int] | None = None
    # For a graph: the keys that its caller gave it or its nodes wrote, which a node may expect.
    offered: set[str] = field(default_factory=set)
    # For a root: whether it was given new input, which no step has had yet.
    is_new_input: bool = False
    # For a router: its input, and what that held at first.
    given: tuple[object, dict[str, object]] | None = None
    # Of the innermost step or tool that it is, or is part of.
    catches: Catches | None = None
    # The `id` of the handler whose run ended without it.
    abandoned_by: int | None = None

    def watch_call(self, exchange: Exchange) -> bool:
        """Have a call to a model added to this frame's step, unless LangChain is reporting it."""
        if self.root is None or self.step is None or (index := self.step.index) is None:
            return False
        others = (live.get(run_id) for run_id in list(self.root.open))
        if any(
            it and it.step is self.step and it.call and it.call.kind == "model" for it in others
        ):
            return False
        invocation = self.root.invocation
        capture = Capture(exchange)

        def add() -> None:
            try:
                with invocation.lock:
                    if invocation.recording is not None:
                        invocation.recording.add_capture(index, capture)
                invocation.know_secrets_in([capture.unrecorded])
            except BaseException as error:  # A Rust panic is not an Exception.
                _log.own_fault("recording a call", error)

        exchange.when_ended = add
        return True


live: dict[UUID, Frame] = {}
_abandoned: collections.deque[UUID] = collections.deque()


def _current() -> Frame | None:
    callbacks = (var_child_runnable_config.get() or {}).get("callbacks")
    return live.get(getattr(callbacks, "parent_run_id", None))  # type: ignore[arg-type]


def _current_catches() -> Catches | None:
    return frame.catches if (frame := _current()) else None


tap.current_frame = _current
tracing.current = _current_catches


def abandon(run_id: UUID, handler_id: int | None) -> None:
    """Work can outlive a cancelled run. Remember it, so that it is not taken for a new run."""
    if (frame := live.get(run_id)) and frame.catches:
        tracing.stop(frame.catches)
    live[run_id] = Frame(None, abandoned_by=handler_id)
    _abandoned.append(run_id)
    if len(_abandoned) > _MOST_ABANDONED:
        oldest = _abandoned.popleft()
        if (frame := live.get(oldest)) and frame.root is None:
            live.pop(oldest, None)
