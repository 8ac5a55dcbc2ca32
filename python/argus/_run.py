"""`argus run`: runs a script with every graph in it watched."""

from __future__ import annotations

import atexit
import contextlib
import functools
import importlib.util
import json
import os
import pathlib
import sys
import tempfile
import threading
import traceback
import types
from collections.abc import Callable
from typing import TextIO

from argus import _invocation, _losses, _missions, _native, _stopping, _storage, _unsaved
from argus._config import ArgusConfig
from argus._invocation import Conversation, Invocation, print_notice
from argus._service import flush

# Names the file in which every process of the program leaves a line for each of its runs.
_TALLY = "ARGUS_TALLY"
# Such a line starts with 0 or 1, for whether a detection fired. This one is no run.
_TROUBLE = "!"
# With --json: standard output, which is then for the runs alone.
_report: TextIO | None = None
_tally_path = ""


def _tally(line: str) -> None:
    # A worker may outlive the script, and with it the file.
    with contextlib.suppress(FileNotFoundError):
        file = os.open(_tally_path, os.O_WRONLY | os.O_APPEND)
        os.write(file, f"{line}\n".encode())
        os.close(file)


class _Program:
    """Stores each run as it ends, and gives one notice for each way of failing."""

    def __init__(self) -> None:
        self.config = ArgusConfig()
        self.last_notice: Callable[[], None] | None = None
        self._told: set[str | None] = set()
        self._open: set[Invocation] = set()

    def begin(self, start: Callable[[], Invocation], resumes: Conversation) -> Invocation:
        invocation = _stopping.protect(start())
        self._open.add(invocation)
        return invocation

    def ended(self, invocation: Invocation) -> None:
        self._open.discard(invocation)
        run = invocation.seal()
        stored_as = self.keep(invocation, run)
        if invocation.status == "failed":
            self.last_notice = lambda: print_notice(run, stored_as)

    def keep(self, source: _unsaved.Unsaved, run: _native.Run) -> str | None:
        [stored_as] = _storage.save([run], self.config)
        _unsaved.discard(source)
        if _losses.dropped_runs() or self.config._watch.plugin_failures():
            _tally(_TROUBLE)
        if run.is_failing and run.fingerprint() not in self._told:
            self._told.add(run.fingerprint())
            print_notice(run, stored_as)
        return stored_as

    def close(self) -> None:
        for invocation in list(self._open):
            self.ended(invocation)


def _execute(script: str, arguments: list[str]) -> int:
    """Run the script as `python` would, and return its exit status."""
    path = os.path.abspath(script)
    sys.modules["__main__"] = module = types.ModuleType("__main__")
    module.__file__ = path
    sys.argv = [script, *arguments]
    sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    try:
        source = pathlib.Path(path).read_bytes()
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != path:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        return 1
    return 0


@functools.cache
def follow() -> _Program:
    """Watch every graph and mission in this process: the script's, or one that it started."""
    global _tally_path
    _tally_path = os.environ[_TALLY]

    def observe(run: _native.Run) -> None:
        # Forked workers print their own runs. Others leave that to the script's process.
        unprinted = "" if _print_run in _invocation.observers else json.dumps(run.summary())
        _tally(f"{run.is_failing:d}{unprinted}")

    _invocation.observers.append(observe)
    program = _Program()
    _stopping.install(program.config)
    if program.config.enabled:
        _missions.record_all(program.config, program.keep)
        atexit.register(_missions.end_all)
    if importlib.util.find_spec("langgraph"):
        from argus._langgraph.attach import watch_everything

        watch_everything(program)
    return program


def _print_run(run: _native.Run) -> None:
    if _report is not None:
        print(json.dumps(run.summary()), file=_report, flush=True)


def main(args: list[str]) -> int:
    global _report
    output, script, *arguments = args
    if output == "json":
        _report = os.fdopen(os.dup(1), "w")
        os.dup2(2, 1)
    _invocation.observers.append(_print_run)
    file, tally = tempfile.mkstemp(prefix="argus-")
    os.environ[_TALLY], pid = tally, os.getpid()
    startup = os.path.join(os.path.dirname(__file__), "_startup")
    paths = [startup, os.environ.get("PYTHONPATH", "")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    program = follow()
    status = _execute(script, arguments)
    # As at a normal exit, wait for the script's threads and workers, which may be running graphs.
    threading._shutdown()  # type: ignore[attr-defined]
    flush()
    atexit._run_exitfuncs()
    program.close()
    if status and program.last_notice:
        program.last_notice()  # The first has scrolled away above the traceback.
    if os.getpid() != pid:
        return status  # A forked child that ran to the script's end.
    with open(file) as opened:
        lines = opened.readlines()
    os.unlink(tally)
    if _report is not None:
        print(*(line[1:] for line in lines if line[1:].strip()), sep="", end="", file=_report)
        _report.flush()
    failing = [line.startswith("1") for line in lines if line[0] != _TROUBLE]
    if any(failing):
        return 1
    runs = f"watched {len(failing)} run{'' if len(failing) == 1 else 's'}, and no detection fired"
    ending = f"; the script exited with status {status}" if status else ""
    print(f"argus: {runs if failing else 'no graph was watched'}{ending}", file=sys.stderr)
    is_incomplete = _losses.dropped_runs() or len(failing) < len(lines)
    return 2 if status or is_incomplete else 0
