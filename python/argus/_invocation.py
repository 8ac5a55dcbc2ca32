"""One run of a watched graph, and who it is reported to."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Callable
from typing import Any, Protocol

from argus import _log, _native
from argus._config import ArgusConfig
from argus._http.exchange import Exchange
from argus._langgraph import version

# A graph's name and a thread id.
Conversation = tuple[str, str] | None
# Told of every run in the process once it is sealed, whoever watched it.
observers: list[Callable[[_native.Run, ArgusConfig], None]] = []
# The command line of a process that is watched as a whole, if it is the user's own program.
command: list[str] = []
# The judge is native code, which the seal of a replay would not hold back.
may_judge = True

# The options that decide a verdict or guard a secret, which a replay takes from its original.
REPLAYED_OPTIONS = (
    *("strict", "redact_keys", "token_budget", "step_budget"),
    *("node_timeout_ms", "min_expected_ms"),
)


class Invocation:
    """A recording, with the lock that parallel nodes take to use it."""

    def __init__(
        self, config: ArgusConfig, recording: _native.Recording, conversation: Conversation
    ) -> None:
        self.config = config
        self.lock = threading.RLock()
        self.recording: _native.Recording | None = recording
        self._recorded = recording
        self.conversation = conversation
        self.status: str | None = None
        # Whether it ends on the thread that ran it.
        self.has_caller = True
        self.rounds = 0
        # What a replay of this run will need, beyond its steps.
        self.recipe: dict[str, Any] = {
            name: value for name in REPLAYED_OPTIONS if (value := getattr(config, name))
        }
        if config.validators:
            self.recipe["validators"] = list(config.validators)
        if command:
            self.recipe["command"] = command
        self.exchanges: list[Exchange] | None = [] if config.record_http else None
        # If this is itself a replay: the run that it repeats.
        self.original: _native.Run | None = None
        self._is_sealed = False
        self._run: _native.Run | None = None

    def know_secrets_in(self, objects: list[object]) -> None:
        with self.lock:
            if objects and self.recording is not None:
                self.recording.know_secrets_in(objects)

    def note_sent(self, step: int | None) -> None:
        """Note a step that was given its input by `Send`."""
        self.recipe.setdefault("sent", []).append(step)

    def note_resume(self, answer: object) -> None:
        with self.lock:
            resume = {"after_step": self._recorded.step_count - 1, "value": answer}
        self.recipe.setdefault("resumes", []).append(resume)

    def stop(self, keeps_gil: bool = False) -> _native.Run:
        """End the recording, if that has not happened yet, and return the run without delay."""
        with self.lock:
            if self.recording is not None:
                exchanges, self.exchanges = self.exchanges or [], None
                http = [exchange.record() for exchange in exchanges]
                for exchange in exchanges:
                    self.know_secrets_in([exchange.request_headers])
                if version.why_unwatched:
                    self.recording.note_unread(f"any graph that it ran ({version.why_unwatched})")
                recording, self.recording = self.recording, None
                self._run = recording.seal(http, self.recipe, keeps_gil)
                self.recipe = {}
        assert self._run is not None
        return self._run

    def size(self) -> int:
        with self.lock:
            return self._recorded.size()

    def as_it_stands(self, is_last_chance: bool) -> _native.Run:
        """The run, ended or not, without waiting for a model. A signal's handler may call this."""
        if not self.lock.acquire(timeout=1):
            return self._run or self._recorded.snapshot()
        try:
            is_being_stopped = self.recording is None and self._run is None
            if is_being_stopped or self.status in (None, "interrupted"):
                self.know_secrets_in([one.request_headers for one in self.exchanges or ()])
                return self._recorded.snapshot()
            return self.seal(asks_model=False) if is_last_chance else self.stop()
        finally:
            self.lock.release()

    def seal(self, keeps_gil: bool = False, asks_model: bool = True) -> _native.Run:
        """Return the final run. With a model, the first call waits for its opinion."""
        with self.lock:
            run = self.stop(keeps_gil)
            watch = self.config._watch
            if self._is_sealed:
                return run
            self._is_sealed = True
            if watch.has_judge and asks_model and may_judge:
                self._run = run = watch.review(run, self.original)
                if note := (run.summary()["review"] or {}).get("note"):
                    _log.warn("judge", f"argus: {note!r}", every=60)
            for failure in watch.plugin_failures():
                _log.warn(failure, f"argus: {failure}")
            for observe in observers:
                observe(run, self.config)
            return run


class Owner(Protocol):
    """Whoever is watching a graph."""

    @property
    def config(self) -> ArgusConfig: ...

    def begin(self, start: Callable[[], Invocation], resumes: Conversation) -> Invocation | None:
        """Return the invocation to record into, or None."""

    def ended(self, invocation: Invocation) -> None:
        """Take an invocation that has returned, raised or paused."""


def print_notice(run: _native.Run, stored_as: str | None) -> None:
    if run.is_failing:
        with contextlib.suppress(OSError, ValueError, AttributeError):
            sys.stderr.write(run.notice(stored_as) + "\n")
