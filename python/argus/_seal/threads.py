"""Takes a seal along to the threads that sealed code starts, and to the jobs it gives a pool."""

from __future__ import annotations

import contextlib
import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from argus._seal import core

# What each sealed thread is waiting for, with no time limit.
_waiting: dict[int, tuple[core.Seal, threading.Condition]] = {}


def _carried() -> core.Seal | None:
    seal = core.current()
    return None if seal is None or core.is_own_work() else seal


def _under(seal: core.Seal, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    try:
        with core.inside(seal):
            return function(*args, **kwargs)
    finally:
        wake_if_stopped(seal)


def wake_if_stopped(seal: core.Seal) -> None:
    """A thread that was stopped will never deliver what the others are waiting for."""
    for owner, condition in list(_waiting.values()):
        if owner is seal and seal.why_stopped:
            with condition:
                condition.notify_all()


def install() -> None:
    start = threading.Thread.start
    submit: Callable[..., Any] = ThreadPoolExecutor.submit
    add_done_callback = Future.add_done_callback
    wait = threading.Condition.wait

    @functools.wraps(start)
    def start_sealed(thread: Any) -> None:
        if (seal := _carried()) is None or thread.ident is not None:
            return start(thread)
        run = thread.run

        def run_sealed() -> None:
            try:
                with contextlib.suppress(core.Stopped):
                    _under(seal, run)
            finally:
                del thread.run
                seal.end_work()

        thread.run = run_sealed
        seal.begin_work()
        with core.lifted():
            start(thread)

    @functools.wraps(submit)
    def submit_sealed(pool: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if (seal := _carried()) is None:
            return submit(pool, function, *args, **kwargs)
        # The job is sealed and the worker is not, since the pool may serve others later.
        with core.lifted():
            future = submit(pool, _under, seal, function, *args, **kwargs)
        seal.begin_work()
        add_done_callback(future, lambda _: seal.end_work())
        return future

    @functools.wraps(add_done_callback)
    def add_sealed_callback(future: Any, fn: Any) -> None:
        if (seal := _carried()) is None:
            return add_done_callback(future, fn)

        def call_sealed(done: object) -> None:
            with contextlib.suppress(core.Stopped):  # It would end the worker.
                _under(seal, fn, done)

        add_done_callback(future, call_sealed)

    @functools.wraps(wait)
    def wait_unless_stopped(condition: Any, timeout: float | None = None) -> bool:
        if timeout is not None or (seal := core.holding()) is None:
            return wait(condition, timeout)
        _waiting[threading.get_ident()] = seal, condition
        try:
            if not seal.why_stopped:
                wait(condition)
        finally:
            del _waiting[threading.get_ident()]
        if seal.why_stopped:
            raise core.Stopped(seal.why_stopped)
        return True

    threading.Thread.start = start_sealed  # type: ignore[method-assign, assignment]
    ThreadPoolExecutor.submit = submit_sealed  # type: ignore[method-assign]
    Future.add_done_callback = add_sealed_callback  # type: ignore[method-assign, assignment]
    threading.Condition.wait = wait_unless_stopped  # type: ignore[method-assign, assignment]
