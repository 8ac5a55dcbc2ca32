"""Watching for services and notebooks: each invocation is finalized by itself."""

from __future__ import annotations

import inspect
import math
import os
import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from argus import _log, _losses, _outbox, _stopping, _storage, _unsaved
from argus._config import ArgusConfig, combine
from argus._errors import ConfigError
from argus._graphs import instrument
from argus._invocation import Conversation, Invocation
from argus._queue import Queue, is_exiting
from argus._trace import Trace

# A process that is exiting asks a model about its runs for this long, and then only stores them.
_EXIT_SECONDS = 10.0
# `flush` with no timeout gives up on a store that has failed for this long.
_FLUSH_SECONDS = 30.0
_NOTICE_SECONDS = 60.0
_queue: Queue[_Finish] = Queue()
# These end the runs that are only waiting to see whether more comes.
before_flush: list[Callable[[], None]] = []
# What `on_trace` asks of a model is no run, or each would bring about the next.
is_in_on_trace: ContextVar[bool] = ContextVar("argus_is_in_on_trace", default=False)


def _in_child() -> None:
    global _queue
    _queue = Queue()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)


def _is_on_event_loop() -> bool:
    asyncio = sys.modules.get("asyncio")
    return asyncio is not None and asyncio._get_running_loop() is not None


class Service:
    def __init__(self, config: ArgusConfig, on_trace: Callable[[Trace], object] | None) -> None:
        if on_trace is not None and (
            not callable(on_trace) or inspect.iscoroutinefunction(on_trace)
        ):
            raise ConfigError("`on_trace` in the arguments must be a plain function")
        self.config = config
        self._on_trace = on_trace
        self._deadline = math.inf

    def begin(self, start: Callable[[], Invocation], resumes: Conversation) -> Invocation:
        return _stopping.protect(start())

    def ended(self, invocation: Invocation) -> None:
        is_deferred = (
            self.config._watch.has_judge or _is_on_event_loop() or not invocation.has_caller
        )
        if not is_deferred:
            self.hand_over(invocation)
        _queue.put(_Finish(self, invocation, is_deferred))

    def has_time_for_model(self) -> bool:
        if is_exiting():
            self._deadline = min(self._deadline, time.monotonic() + _EXIT_SECONDS)
        return time.monotonic() < self._deadline

    def hand_over(self, invocation: Invocation) -> None:
        if self._on_trace is None:
            return
        token = is_in_on_trace.set(True)
        try:
            self._on_trace(Trace([invocation.seal()]))
        except Exception as error:
            message = f"argus: on_trace raised {type(error).__name__}; the run is unaffected"
            _log.warn(("on_trace", type(error)), message, every=_NOTICE_SECONDS)
        finally:
            is_in_on_trace.reset(token)


@dataclass(slots=True)
class _Finish:
    service: Service
    invocation: Invocation
    owes_trace: bool

    def size(self) -> int:
        return self.invocation.size()

    def __call__(self) -> None:
        config = self.service.config
        others = _queue.take_alike(
            lambda job: job.service is self.service and not config._watch.has_judge
        )
        batch = [self, *others]
        asks_model = self.service.has_time_for_model()
        runs = [job.invocation.seal(bool(others), asks_model) for job in batch]
        ids = _storage.save(runs, config, is_awaited=False)
        for job, run, stored_as in zip(batch, runs, ids, strict=True):
            _unsaved.discard(job.invocation)
            if run.is_failing:
                _log.warn(run.fingerprint(), run.notice(stored_as), every=_NOTICE_SECONDS)
            if job.owes_trace:
                self.service.hand_over(job.invocation)


def watch(
    graph_or_app: Any,
    name: str | None = None,
    on_trace: Callable[[Trace], object] | None = None,
    **options: Any,
) -> Any:
    """Return a compiled graph each of whose invocations is analysed and stored as its own run.

    `on_trace` is given each trace: before a synchronous call returns, or on a background thread
    when an event loop is running or a model is to be asked.
    The options are those of `ArgusWatcher`.
    """
    config = combine(options.pop("config", None), options)
    watched = instrument(graph_or_app, Service(config, on_trace), name)
    return watched if hasattr(watched, "invoke") else watched.compile()


def flush(timeout: float | None = None) -> bool:
    """Wait until every finished run is stored.

    Return False if `timeout` seconds pass first, or if a run has been lost since the last call.
    """
    deadline = math.inf if timeout is None else time.monotonic() + timeout
    for end_runs in before_flush:
        end_runs()
    patience = _FLUSH_SECONDS if timeout is None else math.inf
    is_drained = _queue.drain(timeout) and _outbox.drain(deadline, patience)
    return not _losses.any_new() and is_drained
