"""Hands finished runs to the store. Each is stored, waits in the outbox, or is counted as lost."""

from __future__ import annotations

import time

from argus import _connection, _losses, _native, _outbox
from argus._config import ArgusConfig


def save(
    runs: list[_native.Run], config: ArgusConfig, patience: float = 0, is_awaited: bool = True
) -> list[str | None]:
    """Return each run's id in the store, or None if it will not be there.

    A folder is written at once. If it stays locked for `patience` seconds, the outbox takes over.
    If the program waits for the write, indexing the runs is left to the first search.
    """
    ids: list[str | None] = []
    if not config.persist_state:
        return [None] * len(runs)
    deadline = time.monotonic() + patience
    outbox = _outbox.to(config.store)
    is_direct = not _connection.is_server(config) and outbox.failing_since is None
    while is_direct and len(ids) < len(runs):
        written, error = _connection.write(runs[len(ids) :], config, is_awaited)
        ids += written
        if len(ids) == len(runs):
            break
        if not isinstance(error, BlockingIOError):
            _losses.add(len(runs) - len(ids), config.store, error)
            return ids + [None] * (len(runs) - len(ids))
        is_direct = time.monotonic() < deadline
        time.sleep(0.005)  # This lets a fork have the connection's lock.
    return ids + [run.id if outbox.send(run, config) else None for run in runs[len(ids) :]]
