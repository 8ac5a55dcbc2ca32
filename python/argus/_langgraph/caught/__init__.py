"""Sees the exceptions that a node or a tool catches, and what it returns in place of the result.

`tracing` hears of the exception and of the lines that run after it, `flow` follows the fallback
along those lines, and `syntax` knows what each line does. No code is replaced, and no frame,
exception or value is kept.
"""

from __future__ import annotations

import inspect

from argus._langgraph import origin
from argus._langgraph.caught import responses, tracing
from argus._langgraph.caught.catches import Catches
from argus._langgraph.reach import Reach

# A tracer that starts inside a traced frame would not hear of that frame's lines.
_TRACERS = {"breakpoint", "set_trace", "settrace"}


def may_hide_failure(reach: Reach) -> bool:
    return reach.catches or responses.is_used(reach.libraries)


def listen(reach: Reach | None) -> Catches | None:
    """Start on a function that is about to run, unless it can hide no failure."""
    if reach is None or not may_hide_failure(reach):
        return None
    responses.listen(reach.libraries)
    # An async graph sends a plain function to another thread.
    is_on_this_thread = bool(reach.entry.co_flags & inspect.CO_COROUTINE) or not origin.is_awaited()
    return tracing.start(reach.entry, is_on_this_thread and _TRACERS.isdisjoint(reach.libraries))
