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
from argus._langgraph.caught import tracing
from argus._langgraph.caught.catches import Catches
from argus._langgraph.validators import Validators
from argus._native import Frame
from argus._wire.capture import Capture

_MOST_ABANDONED = 2000


@dataclass(slots=True)
class Root:
    """One call of the outermost watched graph, whose handler owns everything inside it."""

    handler: object
    invocation: Invocation
    # Whether only LangGraph's own code runs between its steps.
    runs_alone: bool
    open: set[UUID] = field(default_factory=set)
    is_paused: bool = False
    # The handlers of watched graphs inside it, and their validators by run id.
    guests: set[object] = field(default_factory=set)
    guest_validators: dict[UUID, list[Validators]] = field(default_factory=dict)


def watch_call(frame: Frame, exchange: Exchange) -> bool:
    """Have a call to a model added to this frame's step, unless LangChain is reporting it."""
    if frame.root is None or frame.step is None or (index := frame.step.index) is None:
        return False
    others = (live.get(run_id) for run_id in list(frame.root.open))
    if any(it and it.step is frame.step and it.call and it.call.kind == "model" for it in others):
        return False
    invocation = frame.root.invocation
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
tap.watch_in_graph = watch_call
tracing.current = _current_catches


def abandon(run_id: UUID, handler_id: int | None) -> None:
    """Work can outlive a cancelled run. Remember it, so that it is not taken for a new run."""
    if (frame := live.get(run_id)) and frame.catches:
        tracing.stop(frame.catches)
    live[run_id] = Frame.abandoned(handler_id)
    _abandoned.append(run_id)
    if len(_abandoned) > _MOST_ABANDONED:
        oldest = _abandoned.popleft()
        if (frame := live.get(oldest)) and frame.root is None:
            live.pop(oldest, None)
