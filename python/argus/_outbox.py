"""Keeps runs for a server, or for a folder that is locked, and delivers them from a thread."""

from __future__ import annotations

import math
import os
import time
from dataclasses import dataclass

from argus import _connection, _log, _losses, _native
from argus._config import ArgusConfig
from argus._queue import Queue, is_exiting

_LONGEST_PAUSE_SECONDS = 5.0
# How long a process that is exiting waits for another to unlock the folder.
_EXIT_SECONDS = 10.0


class Outbox:
    """The runs for one store, so that a store which is down holds up no other."""

    def __init__(self, place: str) -> None:
        self.failing_since: float | None = None
        self.queue: Queue[_Delivery] = Queue(is_stalled=lambda: self.failing_since is not None)
        self.is_locked = False
        self._undelivered = 0
        self._place = place
        self._final_error: OSError | None = None

    def send(self, run: _native.Run, config: ArgusConfig) -> bool:
        """Return False if the run was dropped."""
        self._undelivered += 1
        is_taken = self.queue.put(_Delivery(self, run, config))
        if not is_taken:
            self._undelivered -= 1
            _losses.add(1, self._place, "too many are waiting for the store to come back")
        return is_taken

    def drain(self, deadline: float, patience: float) -> bool:
        began = time.monotonic()
        while not self.queue.drain(max(0, min(0.1, deadline - time.monotonic()))):
            waited = min(self.seconds_failing(), time.monotonic() - began)
            if time.monotonic() >= deadline or waited > patience:
                return False
        return True

    def abandon(self) -> None:
        """Count what is left as lost, because the process ends now."""
        if self.queue.is_working:
            why = f"the process was stopped while {self._undelivered} waited for the store"
            _losses.add(self._undelivered, self._place, why)

    def deliver(self, runs: list[_native.Run], config: ArgusConfig) -> None:
        try:
            self._deliver(runs, config)
        finally:
            self._undelivered -= len(runs)

    def _deliver(self, runs: list[_native.Run], config: ArgusConfig) -> None:
        pause = 0.02
        deadline = math.inf
        while runs and self._final_error is None:
            is_last_try = is_exiting()
            ids, error = _connection.write(runs, config, is_awaited=False)
            runs = runs[len(ids) :]
            if ids or not isinstance(error, (BlockingIOError, ConnectionError)):
                self.failing_since = None
                pause = 0.02
                deadline = math.inf
            if not runs:
                return
            if isinstance(error, (BlockingIOError, ConnectionError)):
                self._note_failure(error)
                self.is_locked = isinstance(error, BlockingIOError)
                if is_last_try:
                    deadline = min(deadline, time.monotonic() + _EXIT_SECONDS * self.is_locked)
                if time.monotonic() >= deadline:
                    self._final_error = error
                _sleep(0.02 if self.is_locked else pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            else:
                _losses.add(1, self._place, error)
                runs = runs[1:]
        if runs:
            _losses.add(len(runs), self._place, self._final_error)

    def _note_failure(self, error: OSError) -> None:
        self.failing_since = self.failing_since or time.monotonic()
        # Processes that share a folder often wait a moment for each other.
        if isinstance(error, ConnectionError) or self.seconds_failing() > _LONGEST_PAUSE_SECONDS:
            message = f"argus: runs are waiting to be sent: {error}"
            _log.warn(("waiting", self._place), message, every=600)

    def seconds_failing(self) -> float:
        since = self.failing_since
        return 0 if since is None else time.monotonic() - since


@dataclass(slots=True)
class _Delivery:
    outbox: Outbox
    run: _native.Run
    config: ArgusConfig

    def size(self) -> int:
        return self.run.size()

    def __call__(self) -> None:
        others = self.outbox.queue.take_alike(lambda _: self.outbox.failing_since is None)
        self.outbox.deliver([job.run for job in (self, *others)], self.config)


def _sleep(seconds: float) -> None:
    """Wakes when the process exits, which waits for this thread."""
    resume = time.monotonic() + seconds
    time.sleep(0.02)
    while time.monotonic() < resume and not is_exiting():
        time.sleep(0.02)


_outboxes: dict[str, Outbox] = {}


def to(place: str) -> Outbox:
    return _outboxes.get(place) or _outboxes.setdefault(place, Outbox(place))


def has_runs() -> bool:
    return any(outbox.queue.is_working for outbox in list(_outboxes.values()))


def drain(deadline: float, patience: float) -> bool:
    """Wait for delivery until `deadline`, and for a store that fails for `patience` seconds."""
    outboxes = list(_outboxes.values())
    return sum(outbox.drain(deadline, patience) for outbox in outboxes) == len(outboxes)


def close(deadline: float) -> None:
    """The process ends at `deadline`. A lock may well be gone by then, and an outage will not."""
    for outbox in list(_outboxes.values()):
        if not outbox.drain(deadline, patience=1) and outbox.is_locked:
            outbox.drain(deadline, math.inf)
        outbox.abandon()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_outboxes.clear)
