"""A queue of jobs, bounded in bytes, run in order on a thread that lives while there is work."""

from __future__ import annotations

import collections
import itertools
import threading
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from argus import _log

CAPACITY_BYTES = 128_000_000
_LARGEST_BATCH = 64
_THREAD_NAME = "argus"


class Job(Protocol):
    def __call__(self) -> None: ...

    def size(self) -> int:
        """Roughly how many bytes it holds."""


_Job = TypeVar("_Job", bound=Job)


def is_exiting() -> bool:
    """Whether the interpreter waits for nothing but Argus. A program may live on in its threads."""
    return not threading.main_thread().is_alive() and not any(
        thread.is_alive() and not thread.daemon and thread.name != _THREAD_NAME
        for thread in threading.enumerate()
    )


class Queue(Generic[_Job]):
    """`is_stalled` tells whether the jobs are held up, so that waiting for room is of no use."""

    def __init__(self, is_stalled: Callable[[], bool] = lambda: False) -> None:
        self.is_working = False
        self._is_stalled = is_stalled
        self._jobs: collections.deque[tuple[_Job, int]] = collections.deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._worker: threading.Thread | None = None

    def put(self, job: _Job) -> bool:
        """Wait for room if the queue is full. Return False if it is also stalled."""
        # A job that starts at once is never counted, and measuring it takes time.
        size = job.size() if self.is_working else 0
        with self._changed:
            while self._bytes > CAPACITY_BYTES and self._worker is not threading.current_thread():
                if self._is_stalled():
                    return False
                self._changed.wait(0.05)
            self._jobs.append((job, size))
            self._bytes += size
            if self.is_working:
                return True
            self.is_working = True
        try:
            # At exit, nothing waits for a thread that starts after the main one has ended.
            if threading.current_thread() is threading.main_thread() and is_exiting():
                raise RuntimeError
            threading.Thread(target=self._work, name=_THREAD_NAME, daemon=False).start()
        except RuntimeError:  # The interpreter is shutting down, or out of threads.
            self._work()
        return True

    def take_alike(self, is_alike: Callable[[_Job], bool]) -> list[_Job]:
        """Take the next jobs, for the running one to do along with its own.

        Each native call gives up the GIL, and a busy process keeps it for 5 ms. With a call for
        each job, the queue would fall behind.
        """
        with self._changed:
            alike = itertools.takewhile(lambda entry: is_alike(entry[0]), self._jobs)
            count = len(list(itertools.islice(alike, _LARGEST_BATCH)))
            return [self._take() for _ in range(count)]

    def drain(self, timeout: float | None) -> bool:
        if self._worker is threading.current_thread():
            return False  # A job that waited for the queue would wait for itself.
        with self._changed:
            return self._changed.wait_for(lambda: not self.is_working, timeout)

    def _take(self) -> _Job:
        job, size = self._jobs.popleft()
        self._bytes -= size
        return job

    def _work(self) -> None:
        self._worker = threading.current_thread()
        while True:
            with self._changed:
                if not self._jobs:
                    self.is_working = False
                    self._worker = None
                    self._changed.notify_all()
                    return
                job = self._take()
            try:
                job()
            except BaseException as error:
                _log.own_fault("finishing a run", error)
