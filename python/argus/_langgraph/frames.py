"""The tree of LangChain runs that are under way, by run id."""

from __future__ import annotations

import collections
from dataclasses import dataclass, field
from uuid import UUID

from argus._invocation import Invocation
from argus._langgraph.calls import Call
from argus._langgraph.steps import Step
from argus._langgraph.validators import Validators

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
    # The `id` of the handler whose run ended without it.
    abandoned_by: int | None = None


live: dict[UUID, Frame] = {}
_abandoned: collections.deque[UUID] = collections.deque()


def abandon(run_id: UUID, handler_id: int | None) -> None:
    """Work can outlive a cancelled run. Remember it, so that it is not taken for a new run."""
    live[run_id] = Frame(None, abandoned_by=handler_id)
    _abandoned.append(run_id)
    if len(_abandoned) > _MOST_ABANDONED:
        oldest = _abandoned.popleft()
        if (frame := live.get(oldest)) and frame.root is None:
            live.pop(oldest, None)
