"""A Python process under `argus run`: stores its runs, and tells the command of each."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import sys
from collections.abc import Callable

from argus import _imports, _invocation, _losses, _native, _process, _stopping, _storage, _unsaved
from argus._config import ArgusConfig, in_folder
from argus._invocation import Conversation, Invocation, print_notice


class _Program:
    """Stores each run as it ends, and gives one notice for each way of failing."""

    def __init__(self, config: ArgusConfig) -> None:
        self.config = config
        self.last_notice: Callable[[], None] | None = None
        self._told: set[str | None] = set()

    def begin(self, start: Callable[[], Invocation], resumes: Conversation) -> Invocation:
        return _stopping.protect(start())

    def ended(self, invocation: Invocation) -> None:
        run = invocation.seal()
        stored_as = self.keep(invocation, run)
        if invocation.status == "failed" and _process.uncaught_error() is None:
            self.last_notice = lambda: print_notice(run, stored_as)

    def keep(self, source: _unsaved.Unsaved, run: _native.Run) -> str | None:
        [stored_as] = _storage.save([run], self.config)
        _unsaved.discard(source)
        _tally_trouble(self.config)
        if run.is_failing and run.fingerprint() not in self._told:
            self._told.add(run.fingerprint())
            print_notice(run, stored_as)
        return stored_as


_program: _Program | None = None
# The program may change its variables.
_TALLY = os.environ.get("ARGUS_TALLY")
_STORE = os.environ.get("ARGUS_TALLY_STORE")
_PRINTS_JSON = "ARGUS_TALLY_JSON" in os.environ


def follow() -> ArgusConfig | None:
    """Watch everything in this process, if it is under `argus run`, and return the options."""
    global _program
    if _program is None and _TALLY:
        _program = _Program(in_folder(getattr(sys, "_argus_folder", None), {"store": _STORE}))
        _invocation.observers.append(_tally_run)
        if _program.config.enabled:
            _process.watch(_program, everything=True)
            _imports.when_imported(
                "agent_vitals.monitor", functools.partial(_record_missions, _program)
            )
    return _program.config if _program else None


def _record_missions(program: _Program, monitor: object) -> None:
    from argus import _missions

    _missions.record_all(monitor, program.config, program.keep)


def finish() -> None:
    """Called last of all, as the process exits."""
    if _program is None:
        return
    _process.stop_at_exit()
    _unsaved.store()
    if _program.last_notice and _process.uncaught_error():
        _program.last_notice()  # The first has scrolled away above the traceback.
    _tally_trouble(_program.config)


def _tally_run(run: _native.Run, config: ArgusConfig) -> None:
    summary = run.summary() if _PRINTS_JSON else None
    _tally(
        {"run": {"is_failing": run.is_failing, "has_unread": run.has_unread, "summary": summary}}
    )


def _tally_trouble(config: ArgusConfig) -> None:
    if _losses.dropped_runs() or config._watch.plugin_failures():
        _tally("trouble")


def _tally(line: object) -> None:
    # A worker may outlive the command, and with it the file.
    with contextlib.suppress(OSError):
        file = os.open(_TALLY or "", os.O_WRONLY | os.O_APPEND)
        os.write(file, f"{json.dumps(line)}\n".encode())
        os.close(file)
