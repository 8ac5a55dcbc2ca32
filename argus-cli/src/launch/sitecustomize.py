"""Python runs this as it starts, in each program under `argus run`.

Argus is imported only once there is something to watch, so that other programs are not slowed.
"""

from __future__ import annotations

import atexit
import functools
import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow every program's start.
if TYPE_CHECKING:
    from typing import Any

_HTTP_CLIENTS = {"aiohttp", "httpx", "httpx2", "requests", "urllib3"}
_WORTH_WATCHING = {*_HTTP_CLIENTS, "langgraph", "agent_vitals.monitor"}


class _Finder:
    """Finds nothing itself. It waits for the first import that is worth watching."""

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in _WORTH_WATCHING:
            return None
        # The import that is under way is going through the old list.
        sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
        try:
            _import_argus()
            importlib.import_module("argus._run").follow()
        except Exception as error:
            _report_unwatched(error)
        return importlib.util.find_spec(name)


def _import_argus() -> None:
    """This Python's own, or else the command's, which needs no other package."""
    folder = os.path.dirname(os.environ.get("ARGUS_PACKAGE", ""))
    if folder and importlib.util.find_spec("argus") is None:
        spec = importlib.machinery.PathFinder.find_spec("argus", [folder])
        if spec is not None and spec.loader is not None:
            sys.modules["argus"] = module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)


def _report_unwatched(error: Exception) -> None:
    advice = "install argus-watch there, or name another interpreter with ARGUS_PYTHON"
    advice = f"; {advice}" if isinstance(error, (ImportError, SyntaxError)) else ""
    print(f"argus: {sys.executable} is not watched: {error}{advice}", file=sys.stderr)
    if os.access(os.environ["ARGUS_TALLY"], os.W_OK):
        with open(os.environ["ARGUS_TALLY"], "a") as tally:
            tally.write('"trouble"\n')


def _relayed() -> list[list[str]]:
    """Each variable that names the relay: its name, the relay's URL, and the user's own."""
    return [line.split(" ", 2) for line in os.environ.get("ARGUS_RELAYED", "").splitlines()]


def _go_round_the_relay() -> None:
    """Python sees the user's own base URLs, and the programs that it starts see the relay's."""
    for name, relay, own in _relayed():
        if os.environ.get(name) == relay:
            os.environ[name] = own
            os.putenv(name, relay)
    if _relayed():
        _pass_the_relay_on(importlib.import_module("subprocess"))


def _pass_the_relay_on(subprocess: Any) -> None:
    """A copy of `os.environ` that is made for a child has the user's own URLs."""
    start = subprocess.Popen.__init__

    @functools.wraps(start)
    def start_with_relay(*args: Any, **kwargs: Any) -> None:
        if (given := kwargs.get("env")) is not None and "ARGUS_RELAYED" in given:
            relayed = {name: url for name, url, own in _relayed() if given.get(name) == own}
            kwargs["env"] = {**given, **relayed}
        start(*args, **kwargs)

    subprocess.Popen.__init__ = start_with_relay


def _seal_for_replay() -> None:
    """A program that could not be sealed must not start."""
    try:
        _import_argus()
        importlib.import_module("argus._replay.program").start()
    except Exception as error:
        _report_unwatched(error)
        os._exit(2)


def _finish() -> None:
    if "argus._run" in sys.modules:
        sys.modules["argus._run"].finish()


def _run_the_sitecustomize_that_this_hides() -> None:
    own = os.path.dirname(__file__)
    sys.path[:] = [path for path in sys.path if path != own]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec is not None and spec.loader is not None:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


if "ARGUS_TALLY" in os.environ and not hasattr(sys, "_argus_folder"):
    # The program may change its directory before Argus looks for its `argus.yaml`.
    vars(sys)["_argus_folder"] = os.getcwd()
    _go_round_the_relay()
    atexit.register(_finish)  # The first to be registered runs last.
    if "ARGUS_REPLAY" in os.environ:
        _seal_for_replay()
    else:
        sys.meta_path.insert(0, _Finder())
_run_the_sitecustomize_that_this_hides()
