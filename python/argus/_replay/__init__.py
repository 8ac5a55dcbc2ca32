"""Runs a recorded run again, on today's code."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from argus import _connection, _native, _storage
from argus._config import ArgusConfig, combine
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
    and `set` replaces fields of the state there. The graph may read files, and its model and
    recorded HTTP are played back. Any other effect raises `ReplayError` instead of happening,
    unless `live` is true. So does a replay that ends before it has shown anything.
    The options are those of `ArgusWatcher`.
    """
    from argus._langgraph import version

    if why := version.complaint():
        raise ReplayError(why)
    from argus._replay.playback import Recorded
    from argus._replay.session import Session  # It needs LangGraph.
    from argus._seal import Seal

    config = combine(options.pop("config", None), options)
    original = _load(run, config)
    seal = Seal(is_live=live, asks_model=live)
    session = Session(original, graph, config, seal)

    def keep_run(why: str) -> None:
        session.cut_short()  # Before the stop unwinds the graph, and looks like a crash.

    seal.when_stopped = keep_run
    again = session.run(
        from_node, dict(set or {}), context, configurable, lambda at: Recorded(original, at, seal)
    )
    try:
        again = again.concluded(original, session.ended_early)
    except ValueError as error:
        raise ReplayError(str(error)) from None
    _storage.save([again], session.config, patience=10)
    return Trace([again])


def _load(run: str | Trace, config: ArgusConfig) -> _native.Run:
    if isinstance(run, Trace):
        if not run._runs:
            raise ReplayError("the trace is empty, so there is nothing to replay")
        return next((one for one in run._runs if one.is_failing), run._runs[-1])
    try:
        return _connection.load(str(run), config)
    except OSError as error:
        raise ReplayError(str(error)) from None


def main(args: list[str]) -> int:
    """`argus replay --graph`."""
    from argus._langgraph import version

    if why := version.complaint():
        sys.stderr.write(f"argus: {why}\n")
        return 2
    from argus._replay import command

    return command.main()
