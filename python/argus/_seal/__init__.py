"""Runs a program so that it may read files and print, and nothing else takes effect.

It knows no framework. `events` has the effects that Python's audit hooks report, `unaudited` those
that they miss, and `already_open` the files and queues that were there before. `threads` takes a
seal to wherever its work is done. The hooks stay for good, and leave unsealed code alone.

It guards against accidents, and is no sandbox for hostile code.
"""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator

from argus._seal import core
from argus._seal.core import WAY_ON, Seal, Stopped, current, lifted

__all__ = ["WAY_ON", "Seal", "Stopped", "current", "lifted", "seal_process", "sealed"]

# How long an ending seal waits to see whether the threads that it started try anything.
_PATIENCE_SECONDS = 2.0


@functools.cache
def _install() -> None:
    # Every watched process asks whether it is sealed, and few of them need the rest.
    import tempfile

    from argus._seal import events, threads, unaudited

    with contextlib.suppress(OSError):
        tempfile.gettempdir()  # The first call writes a file to try the folder out.
    events.install()
    unaudited.install()
    threads.install()


def seal_process(seal: Seal) -> None:
    """Put every thread under `seal` until the process ends."""
    _install()
    core.whole_process = seal


@contextlib.contextmanager
def sealed(seal: Seal) -> Iterator[None]:
    """Put the block under `seal`, with all the work that it starts, however long that lasts."""
    from argus._seal import already_open, threads

    _install()
    if seal is not core.whole_process and not seal.is_live:
        seal.when_done = already_open.guard(seal)
    seal.begin_work()
    try:
        with core.inside(seal):
            yield
    finally:
        threads.wake_if_stopped(seal)
        seal.end_work()
        seal.wait(_PATIENCE_SECONDS)
