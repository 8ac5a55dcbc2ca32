"""Works out who, if anyone, is watching a request."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar

from argus import _log, _seal
from argus._http.exchange import Exchange, Record
from argus._native import Frame
from argus._wire.capture import may_be_for_a_model

# Each of these is set once there is something for it to do.
current_frame: Callable[[], Frame | None] | None = None
watch_in_graph: Callable[[Frame, Exchange], bool] | None = None
watch_outside_graphs: Callable[[Exchange], bool] | None = None
_is_sending: ContextVar[bool] = ContextVar("argus_is_sending", default=False)


def begin(method: str, describe: Callable[[], Exchange]) -> tuple[Exchange | None, Record | None]:
    """Return the exchange to fill in, if the request is watched, and the response to serve."""
    frame = current_frame and current_frame()
    seal = _seal.current()
    exchanges = frame.root.invocation.exchanges if frame and frame.root else None
    playback = seal.playback if seal else None
    if exchanges is None and playback is None:
        return begin_call(method, describe)
    try:
        exchange = describe()
    except Exception as error:
        if playback:
            raise
        _log.own_fault("recording a request", error)
        return None, None
    # First, since the request at which a replay ends has the results of the last tools.
    _watch_call(method, lambda: exchange)
    step = frame.step if frame else None
    served = playback.answer(step.path if step else "", exchange) if playback else None
    if exchanges is not None and step is not None:
        exchange.step = step.index or 0
        exchange.is_recorded = True
        exchanges.append(exchange)
    return exchange, served


def begin_call(
    method: str, describe: Callable[[], Exchange]
) -> tuple[Exchange | None, Record | None]:
    """The same, but only if the request is a call to a model."""
    exchange = _watch_call(method, describe)
    seal = _seal.current()
    if seal is None or seal.playback is None or method.upper() != "POST":
        return exchange, None
    request = exchange or describe()
    served = seal.playback.reply(request)
    return (request if served else exchange), served


def _watch_call(method: str, describe: Callable[[], Exchange]) -> Exchange | None:
    try:
        if method.upper() != "POST" or not may_be_for_a_model(exchange := describe()):
            return None
        if current_frame and (frame := current_frame()) and frame.root:
            return exchange if watch_in_graph and watch_in_graph(frame, exchange) else None
        if watch_outside_graphs is None or ((seal := _seal.current()) and not seal.covers_program):
            return None
        return exchange if watch_outside_graphs(exchange) else None
    except Exception as error:
        _log.own_fault("recording a request", error)
        return None


def is_sending() -> bool:
    """Whether a client that is built on this one has the request in hand already."""
    return _is_sending.get()


class Sending:
    """The time from handing a request to its library until the response begins."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange

    def __enter__(self) -> None:
        _is_sending.set(True)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _is_sending.set(False)
        self._exchange.__exit__(kind, error, traceback)
