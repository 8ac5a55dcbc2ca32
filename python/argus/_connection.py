"""This process's connection to a store, which no forked child inherits."""

from __future__ import annotations

import atexit
import os
import threading

from argus import _native
from argus._config import ArgusConfig

_lock = threading.RLock()
# Opening a database costs more than a short run, so the last one stays open.
_open: list[_native.Store] = []


def is_server(config: ArgusConfig) -> bool:
    return _native.Store(config.store).is_server


def write(
    runs: list[_native.Run], config: ArgusConfig, is_awaited: bool
) -> tuple[list[str], OSError | None]:
    """Try once. Return the ids of the runs that were stored, and what stopped the rest."""
    if is_server(config):
        return _native.Store(config.store).write(runs, None, False)
    with _lock:
        # Only `_open` may hold the connection, so that a fork can close it.
        if not _open or _open[0].place != config.store:
            _open[:] = [_native.Store(config.store)]
        return _open[0].write(runs, config.max_store_size, is_awaited)


def load(id: str, config: ArgusConfig) -> _native.Run:
    with _lock:
        return _native.Store(config.store).load(id)


def ask(question: str, arguments: dict[str, object], config: ArgusConfig) -> object:
    with _lock:
        return _native.ask(question, arguments, config._watch)


def _close() -> None:
    with _lock:
        _open.clear()


def _before_fork() -> None:
    # A child that inherits an SQLite connection believes it holds locks that it does not.
    _lock.acquire()
    _open.clear()


def _in_child() -> None:
    global _lock
    _lock = threading.RLock()


atexit.register(_close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=lambda: _lock.release(), after_in_child=_in_child
    )
