"""Starts watching a graph. LangGraph is imported only then, so that Argus works without it."""

from __future__ import annotations

from typing import Any

from argus import _log, _stopping
from argus._invocation import Owner
from argus._langgraph import version


def instrument(graph: Any, owner: Owner, name: str | None) -> Any:
    """Instrument a builder in place, or return a watched copy of a compiled graph."""
    if not version.is_watchable():
        return graph
    from argus._langgraph.attach import attach

    _stopping.install(owner.config)
    return attach(graph, owner, name)


def instrument_compiled(graph: Any, owner: Owner) -> Any:
    """Watch a compiled graph itself, for a program that never asked. This raises nothing."""
    if not version.is_watchable():
        return graph
    try:
        from argus._langgraph.attach import watch_in_place
    except ImportError as error:
        _log.own_fault("hooking this version of LangGraph", error)
        return graph
    return watch_in_place(graph, owner)
