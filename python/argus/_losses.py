"""Counts the runs that could not be stored."""

from __future__ import annotations

import os
import threading

from argus import _log

_lock = threading.RLock()
_lost = 0
_reported = 0


def add(count: int, place: str, why: object) -> None:
    global _lost
    with _lock:
        _lost += count
    _log.warn(("lost", place), f"argus: runs are not being stored: {why}", every=600)


def dropped_runs() -> int:
    """How many runs this process has failed to store, for any reason."""
    return _lost


def any_new() -> bool:
    """Whether a run has been lost since the last time that this was asked."""
    global _reported
    with _lock:
        is_new = _lost > _reported
        _reported = _lost
    return is_new


def _in_child() -> None:
    global _lock, _lost, _reported
    _lock = threading.RLock()
    _lost = 0
    _reported = 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
