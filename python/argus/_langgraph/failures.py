"""Which of the exceptions in a graph are failures."""

from __future__ import annotations

import asyncio

from langgraph.errors import GraphBubbleUp, ParentCommand

from argus import _failures
from argus._errors import Halted


def status_of(error: BaseException) -> str:
    if isinstance(error, ParentCommand):
        return "completed"
    if isinstance(error, GraphBubbleUp):
        return "interrupted"
    if isinstance(error, Halted):
        return "halted"
    stops = (asyncio.CancelledError, GeneratorExit, KeyboardInterrupt, SystemExit)
    return "cancelled" if isinstance(error, stops) else "failed"


def describe(error: BaseException) -> dict[str, object] | None:
    """None for an exception that is only control flow."""
    return _failures.describe(error) if status_of(error) == "failed" else None
