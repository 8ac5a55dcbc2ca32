"""Runs a recorded run again, on today's code."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from argus._errors import ReplayError
from argus._trace import Trace


def replay(
    run: str | Trace,
    graph: Any,
    *,
    from_node: str | int | None = None,
    set: Mapping[str, object] | None = None,
    context: object = None,
    configurable: Mapping[str, object] | None = None,
    live: bool = False,
    **options: Any,
) -> Trace:
    """Run `run`, a trace or a stored run's id, again on `graph`, and return the new trace.

    `trace.replay.verdict` says whether it is fixed. `from_node` is a node or a step's number,
    and `set` replaces fields of the state there. The graph may read files, and recorded HTTP is
    served again. Any other effect raises `ReplayError` instead of happening, unless `live` is true.
    So does a replay that pauses before it has shown anything.
    The options are those of `ArgusWatcher`.
    """
    from argus._langgraph import version

    if why := version.complaint():
        raise ReplayError(why)
    from argus._replay.session import Session  # It needs LangGraph.
    from argus._seal import Seal

    session = Session(run, graph, options, Seal(live))
    return session.run(from_node, dict(set or {}), context, configurable)


def main(args: list[str]) -> int:
    """`argus replay`."""
    from argus._langgraph import version

    if why := version.complaint():
        sys.stderr.write(f"argus: {why}\n")
        return 2
    from argus._replay import command

    return command.main(args)
