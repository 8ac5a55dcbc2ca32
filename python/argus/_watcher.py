from __future__ import annotations

import atexit
import os
import threading
from collections.abc import Callable
from types import TracebackType
from typing import TYPE_CHECKING, Any, TypeVar

from argus import _log, _stopping, _storage, _unsaved
from argus._config import ArgusConfig, combine
from argus._errors import ConfigError, DetectionError, WatcherStateError
from argus._graphs import instrument
from argus._invocation import Conversation, Invocation, print_notice
from argus._langgraph.version import complaint
from argus._trace import Trace

if TYPE_CHECKING:
    from typing_extensions import Self

_Graph = TypeVar("_Graph")

# How long `finalize()` waits for a store that another process has locked.
_LONGEST_WAIT_SECONDS = 10.0
# Watchers that have recorded something and were never finalized, in order.
_unfinalized: dict[_Collector, None] = {}


class _Collector:
    """Keeps a watcher's invocations until it is finalized."""

    def __init__(self, config: ArgusConfig) -> None:
        self.config = config
        self.is_closed = False
        self._lock = threading.Lock()
        self._invocations: list[Invocation] = []
        self._paused: dict[Conversation, Invocation] = {}
        self._pid = os.getpid()

    def begin(self, start: Callable[[], Invocation], resumes: Conversation) -> Invocation | None:
        if self.is_closed:
            return None
        invocation = self._paused.pop(resumes, None) if resumes else None
        if invocation is None:
            invocation = _stopping.protect(start())
            with self._lock:
                self._forget_parents_runs()
                self._invocations.append(invocation)
        _unfinalized[self] = None
        return invocation

    def ended(self, invocation: Invocation) -> None:
        if invocation.status == "interrupted" and invocation.recording is not None:
            self._paused[invocation.conversation] = invocation
        else:
            self._paused.pop(invocation.conversation, None)

    def _forget_parents_runs(self) -> None:
        if self._pid != os.getpid():
            self._pid = os.getpid()
            self._invocations = []
            self._paused = {}

    def close(self) -> Trace:
        with self._lock:
            self._forget_parents_runs()
            self.is_closed = True
            invocations = self._invocations
            self._invocations = []
            self._paused = {}
        _unfinalized.pop(self, None)
        runs = [invocation.seal() for invocation in invocations]
        ids = _storage.save(runs, self.config, _LONGEST_WAIT_SECONDS)
        for invocation in invocations:
            _unsaved.discard(invocation)
        notices = {run.fingerprint(): (run, id) for run, id in zip(runs, ids, strict=True)}
        for run, stored_as in notices.values():
            print_notice(run, stored_as)
        return Trace(runs)


@atexit.register
def _store_unfinalized() -> None:
    for collector in list(_unfinalized):
        collector.close()


def seal_unfinalized() -> None:
    """Give every invocation that has ended its verdict, and leave its watcher open."""
    for collector in list(_unfinalized):
        for invocation in list(collector._invocations):
            if invocation.status not in (None, "interrupted"):
                invocation.seal()


class ArgusWatcher:
    """Records every invocation of a graph until `finalize()`. Use each watcher once.

    A service that runs for long should use `argus.watch` instead. The options are those of
    `ArgusConfig`, and override any in `config`.
    """

    def __init__(
        self, graph: Any = None, *, config: ArgusConfig | None = None, **options: Any
    ) -> None:
        self.config = combine(config, options)
        self.graph: Any = None
        """What `watch` last returned: for a compiled graph, the copy to invoke."""
        self._collector = _Collector(self.config)
        self._likely_mistake: str | None = None
        self._trace: Trace | None = None
        if graph is not None:
            self.watch(graph)

    def watch(self, graph: _Graph) -> _Graph:
        """Instrument a builder in place, or return a watched copy of a compiled graph."""
        if self._collector.is_closed:
            raise WatcherStateError("this watcher is finalized; create a new ArgusWatcher")
        watched: _Graph = instrument(graph, self._collector, None)
        if watched is not graph:
            self._likely_mistake = "invoke the copy that watch() returns, which is `watcher.graph`"
        elif getattr(graph, "compiled", False) and self.config.enabled and not complaint():
            self._likely_mistake = "compile the graph after watching it, not before"
        self.graph = watched
        return watched

    def finalize(self) -> Trace:
        """Explain and store what was recorded, and return it. Later calls return the same trace.

        Under `strict`, the first call raises `DetectionError` if a detection fired.
        """
        return self._finalize(self.config.strict)

    def _finalize(self, strict: bool) -> Trace:
        if self._trace is not None:
            return self._trace
        self._trace = trace = self._collector.close()
        if trace.id is None and self._likely_mistake:
            _log.warn(self._likely_mistake, f"argus: nothing was recorded; {self._likely_mistake}")
        if strict and self.config.enabled and self.graph is not None and (why := complaint()):
            raise ConfigError(f"`strict` checked nothing, because {why}")
        if strict and any(finding.severity != "info" for finding in trace.detections):
            error = DetectionError(trace.summary)
            error.trace = trace
            raise error
        return trace

    def get_trace(self) -> Trace:
        """Return the trace that `finalize()` made."""
        if self._trace is None:
            raise WatcherStateError("there is no trace yet; call finalize() first")
        return self._trace

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        # An exception that is already on its way is never replaced.
        self._finalize(self.config.strict and error is None)
