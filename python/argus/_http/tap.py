"""Works out which watched step, if any, is making a request."""

from __future__ import annotations

from collections.abc import Callable

from langchain_core.runnables.config import var_child_runnable_config

from argus import _log, _seal
from argus._http.exchange import Exchange, Record
from argus._langgraph.frames import live


def begin(describe: Callable[[], Exchange]) -> tuple[Exchange | None, Record | None]:
    """Return the exchange to fill in, if the request is watched, and the response to serve."""
    callbacks = (var_child_runnable_config.get() or {}).get("callbacks")
    frame = live.get(getattr(callbacks, "parent_run_id", None))  # type: ignore[arg-type]
    invocation = frame.root.invocation if frame and frame.root else None
    exchanges = invocation.exchanges if invocation else None
    seal = _seal.current()
    playback = seal.playback if seal else None
    if exchanges is None and playback is None:
        return None, None
    try:
        exchange = describe()
    except Exception as error:
        if playback:
            raise
        _log.own_fault("recording a request", error)
        return None, None
    step = frame.step if frame else None
    served = playback.answer(step.path if step else "", exchange) if playback else None
    if exchanges is not None and step is not None:
        exchange.step = step.index or 0
        exchanges.append(exchange)
    return exchange, served
