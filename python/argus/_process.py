"""Watches a whole process: each graph that it compiles, and each call that it makes to a model."""

from __future__ import annotations

import atexit
import functools
import gc
import os
import sys
import threading
from collections.abc import Callable
from typing import Any

from argus import (
    _blocks,
    _graphs,
    _http,
    _imports,
    _invocation,
    _log,
    _native,
    _service,
    _stopping,
    _unsaved,
)
from argus._config import ArgusConfig
from argus._http import tap
from argus._http.exchange import Exchange
from argus._invocation import Conversation, Invocation, Owner
from argus._wire import stack
from argus._wire.capture import last_call
from argus._wire.collector import Collector

# The methods that make a graph, by module.
_GRAPH_MAKERS = {
    "langgraph.graph.state": ("StateGraph", "compile"),
    "langgraph.func": ("entrypoint", "__call__"),
}


class Process:
    """The owner of every graph that has no other. It passes each run on to `keeper`."""

    def __init__(self, keeper: Owner) -> None:
        self.keeper = keeper
        # Otherwise, only what happens in an `argus.record` block is watched.
        self.watches_everything = False
        self.collector = Collector(self._hand_over, self._set_busy)

    @property
    def config(self) -> ArgusConfig:
        return self.keeper.config

    def begin(self, start: Callable[[], Invocation], resumes: Conversation) -> Invocation | None:
        block = _blocks.current()
        if not self._is_watching(block):
            return None
        if block is not None and block.begin_graph():
            block.invocation = block.invocation or self.keeper.begin(start, resumes)
            self.add_calls_of(block)
            return block.invocation
        return self.keeper.begin(start, resumes)

    def ended(self, invocation: Invocation) -> None:
        if not any(block.keeps_after_graph(invocation) for block in list(_blocks.unended.values())):
            self.keeper.ended(invocation)

    def add_calls_of(
        self, block: _blocks.Block, is_cancelled: bool = False, crash: stack.Crash | None = None
    ) -> bool:
        """Move the block's calls so far into its run. Return whether there were any."""
        stopped = self.collector.take(lambda wire: wire.stop(block.number, is_cancelled, crash))
        for transcript in stopped:
            start = functools.partial(self._start, transcript)
            if invocation := block.invocation or self.keeper.begin(start, None):
                block.invocation = _with_calls(invocation, transcript)
        return bool(stopped)

    def stop(self, error: BaseException | None = None) -> None:
        """End every run outside a block, because the program or the test is over."""
        crash = stack.crash_of(error) if isinstance(error, Exception) else None
        self.collector.cut_off(None)
        self.collector.end(lambda wire: wire.stop(None, error is not None, crash))

    def as_it_stands(self, is_last_chance: bool) -> list[_native.Run]:
        """The open runs, as cancelled. A signal's handler may call this."""

        def stop_all(wire: _native.Wire) -> list[_native.Transcript]:
            wire = wire if is_last_chance else wire.copy()
            blocks = [None, *list(_blocks.unended)]
            return [one for block in blocks for one in wire.stop(block, True, None)]

        if not self.collector.lock.acquire(timeout=3):
            return []
        try:
            self.collector.do_jobs()
            runs = [_with_calls(self._start(one), one) for one in self.collector.take(stop_all)]
            return [run.seal(asks_model=False) if is_last_chance else run.stop() for run in runs]
        finally:
            self.collector.lock.release()

    def _is_watching(self, block: _blocks.Block | None) -> bool:
        is_wanted = block is not None or self.watches_everything
        return is_wanted and self.config.enabled and not _service.is_in_on_trace.get()

    def _watch(self, exchange: Exchange) -> bool:
        block = _blocks.current()
        if is_watched := self._is_watching(block):
            self.collector.watch(exchange, block.number if block else None)
        return is_watched

    def _start(self, transcript: _native.Transcript) -> Invocation:
        block = None if transcript.block is None else _blocks.unended.get(transcript.block)
        name = block.name if block else transcript.name
        thread_id = (block and block.thread_id) or transcript.thread_id
        metadata = block.metadata if block else {}
        recording = self.config._watch.start(transcript.id, name, thread_id, metadata, None)
        return Invocation(self.config, recording, None)

    def _hand_over(self, transcript: _native.Transcript) -> None:
        if invocation := self.keeper.begin(lambda: self._start(transcript), None):
            self.keeper.ended(_with_calls(invocation, transcript))

    def _set_busy(self, is_busy: bool) -> None:
        _stopping.protect(self) if is_busy else _unsaved.discard(self)


def _with_calls(invocation: Invocation, transcript: _native.Transcript) -> Invocation:
    with invocation.lock:
        invocation.has_caller = False
        if invocation.recording is not None:
            invocation.status = invocation.recording.add_transcript(transcript)
    return invocation


current: Process | None = None
_lock = threading.RLock()


def watch(keeper: Owner, everything: bool) -> None:
    """Hook this process if it has not been, and give its runs to `keeper` from now on."""
    global current
    with _lock:
        is_new = current is None
        current = current or Process(keeper)
        current.keeper = keeper
        current.watches_everything |= everything
        _stopping.install(keeper.config)
        if is_new:
            _install(current)


def _install(process: Process) -> None:
    _invocation.command = stack.own_command()
    tap.watch_outside_graphs = process._watch
    _http.install()
    _service.before_flush.append(lambda: process.collector.end(_native.Wire.take_answered))
    atexit.register(stop_at_exit)
    _stopping.before_exit.append(stop_at_exit)
    threading.excepthook = functools.partial(_on_threads_crash, process, threading.excepthook)
    for module, (owner, method) in _GRAPH_MAKERS.items():
        _imports.when_imported(
            module, functools.partial(_watch_made_graphs, process, owner, method)
        )
    if pregel := getattr(sys.modules.get("langgraph.pregel"), "Pregel", None):
        # A module often compiles its graph as it is imported, which may have been before now.
        for graph in [thing for thing in gc.get_objects() if pregel in type(thing).__mro__]:
            _graphs.instrument_compiled(graph, process)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: _in_child(process))


def _watch_made_graphs(process: Process, owner: str, method: str, module: Any) -> None:
    make = getattr(getattr(module, owner), method)

    @functools.wraps(make)
    def make_watched(*args: Any, **kwargs: Any) -> Any:
        return _graphs.instrument_compiled(make(*args, **kwargs), process)

    setattr(getattr(module, owner), method, make_watched)


def _on_threads_crash(process: Process, report: Callable[[Any], object], crashed: Any) -> None:
    try:
        if isinstance(crashed.exc_value, Exception) and (after := last_call.get()):
            crash = stack.crash_of(crashed.exc_value)
            process.collector.end(lambda wire: wire.crash_after(after, crash))
    except BaseException as error:
        _log.own_fault("recording a thread's exception", error)
    report(crashed)


def uncaught_error() -> BaseException | None:
    """The exception that is ending the program. A hook would miss it if the program set its own."""
    error: BaseException | None = getattr(sys, "last_value", None)
    frame = error.__traceback__.tb_frame if error and error.__traceback__ else None
    # pytest and the interactive prompt leave exceptions there too.
    is_of_program = frame is not None and frame.f_code.co_name in (
        "<module>",
        "_run_module_as_main",
    )
    return error if is_of_program and not hasattr(sys, "ps1") else None


def stop_at_exit() -> None:
    try:
        if current is not None:
            current.stop(uncaught_error())
    except BaseException as error:
        _log.own_fault("ending the runs of a program", error)


def _in_child(process: Process) -> None:
    """The parent stores the calls that were made before the fork."""
    global _lock
    _lock = threading.RLock()
    process.collector = Collector(process._hand_over, process._set_busy)
