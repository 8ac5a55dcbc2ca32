"""Feeds captured calls to the native sorter, and hands over each run that ends."""

from __future__ import annotations

import collections
import functools
import threading
import time
import weakref
from collections.abc import Callable

from argus import _log, _native, _stopping
from argus._http.exchange import Exchange
from argus._wire import stack
from argus._wire.capture import Capture, last_call

# The thread polls. Waking it for each call would make the caller wait for the GIL.
_TICK_SECONDS = 0.1

Take = Callable[[_native.Wire], list[_native.Transcript]]


class Collector:
    """`hand_over` is given each run that ends by itself. `on_busy` is told when there come to be
    open runs, and when there are none."""

    def __init__(
        self, hand_over: Callable[[_native.Transcript], None], on_busy: Callable[[bool], None]
    ) -> None:
        self._hand_over = hand_over
        self._on_busy = on_busy
        self._wire: _native.Wire | None = None
        self._program = ""
        # Each capture is here twice: when its request is sent, and when its response has ended.
        self._seen: collections.deque[tuple[Capture, bool]] = collections.deque()
        self._jobs: collections.deque[Callable[[], None]] = collections.deque()
        self._in_flight: dict[int, weakref.ref[Capture]] = {}
        self._is_working = False
        # Held while runs are between the sorter and whoever stores them.
        self.lock = threading.RLock()
        self._starting = threading.RLock()

    def watch(self, exchange: Exchange, block: int | None) -> None:
        """Called on the program's thread, as it sends a request."""
        capture = Capture(exchange, block, stack.agent_name())
        last_call.set(capture.number)

        def end() -> None:
            self._in_flight.pop(capture.number, None)
            self._seen.append((capture, True))

        exchange.when_ended = end
        self._in_flight[capture.number] = weakref.ref(capture)
        self._seen.append((capture, False))
        self._wake()

    def later(self, job: Callable[[], None]) -> None:
        """Do `job` on the collector's thread, once the calls so far have been sorted."""
        self._jobs.append(job)
        self._wake()

    def cut_off(self, block: int | None) -> None:
        """Take the responses of `block` that are still open as they stand."""
        for reference in list(self._in_flight.values()):
            if (capture := reference()) and capture.block == block:
                capture.exchange.end()

    def take(self, take: Take) -> list[_native.Transcript]:
        """Sort the calls so far, and return the runs that `take` ends."""
        with self.lock:
            if not self._program:
                return []
            wire = self._wire = self._wire or _native.Wire(self._program)
            if seen := [self._seen.popleft() for _ in range(len(self._seen))]:
                wire.add(seen)
            transcripts = take(wire)
            files = stack.own_files() if transcripts else []
            for transcript in transcripts:
                wire.locate_tools(transcript, files)
            return transcripts

    def do_jobs(self) -> None:
        with self.lock:
            while self._jobs:
                _guarded(self._jobs.popleft())

    def end(self, take: Take) -> None:
        """Hand over the runs that `take` ends."""
        with _stopping.postponed(), self.lock:
            self.do_jobs()
            for transcript in self.take(take):
                _guarded(functools.partial(self._hand_over, transcript))

    def _wake(self) -> None:
        with self._starting:
            if self._is_working:
                return
            self._is_working = True
            # At exit, Python has forgotten its script.
            self._program = self._program or stack.program_name()
            self._on_busy(True)
        try:
            threading.Thread(target=self._work, name="argus-wire", daemon=True).start()
        except RuntimeError:  # The next call tries again, and what is open is stored at exit.
            self._is_working = False

    def _work(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            _guarded(lambda: self.end(_native.Wire.take_due))
            with self.lock:
                is_empty = self._wire is None or self._wire.is_empty()
                with self._starting:
                    if is_empty and not (self._seen or self._jobs or self._in_flight):
                        self._is_working = False
                        return self._on_busy(False)


def _guarded(work: Callable[[], None]) -> None:
    try:
        work()
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A Rust panic is not an Exception.
        _log.own_fault("sorting calls into runs", error)
