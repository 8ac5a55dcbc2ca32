"""`argus replay`."""

from __future__ import annotations

import contextlib
import functools
import importlib
import json
import os
import pathlib
import sys
import traceback
from typing import Any, NoReturn

from langchain_core.runnables import Runnable

from argus import _http, _native
from argus._config import ArgusConfig
from argus._errors import ArgusError, ReplayError
from argus._langgraph.handler import Handler
from argus._replay.playback import Recorded
from argus._replay.session import Session, load
from argus._seal import Seal, seal_process
from argus._trace import Trace


def _import(target: str) -> Any:
    name, _, attribute = target.rpartition(":")
    path = pathlib.Path(name)
    folder, name = (path.parent, path.stem) if path.suffix == ".py" else (pathlib.Path(), name)
    sys.path.insert(0, str(folder.absolute()))
    # Cached bytecode can hide an edit that was made within the same second.
    sys.dont_write_bytecode = True
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ReplayError(f"cannot import {name}: {error}; run this from the project") from None
    try:
        graph = functools.reduce(getattr, attribute.split("."), module)
    except AttributeError:
        graphs = [key for key, value in vars(module).items() if hasattr(value, "nodes")]
        raise ReplayError(
            f"{name} has no `{attribute}`; its graphs are: {', '.join(graphs)}"
        ) from None
    return graph() if callable(graph) and not isinstance(graph, Runnable) else graph


def _options_of(graph: Any) -> dict[str, Any]:
    """The options of the watcher that the program itself puts on the graph, validators included."""
    app = graph.compile() if "compile" in getattr(graph, "__dict__", {}) else graph
    callbacks = (getattr(app, "config", None) or {}).get("callbacks") or []
    handlers = [h for h in getattr(callbacks, "handlers", callbacks) if isinstance(h, Handler)]
    return {"config": handlers[0].config} if handlers else {}


def _import_sealed(target: str, original: _native.Run, seal: Seal) -> Any:
    """A script with no main guard runs its graph here, so it too is served the recorded HTTP."""
    nodes = [step["node"] for step in original.steps()]
    seal.playback = Recorded(original.http(), nodes, 0, seal)
    seal.who = lambda: f"the top level of {target.rpartition(':')[0]}"
    _http.install()
    seal_process(seal)
    persists = os.environ.get("ARGUS_PERSIST_STATE", "")
    try:
        # What it runs by itself is no new run, and must not be stored as one.
        os.environ["ARGUS_PERSIST_STATE"] = "false"
        return _import(target)
    except SystemExit:
        raise ReplayError(f"{seal.who()} exits; put that under a `__main__` guard") from None
    finally:
        os.environ["ARGUS_PERSIST_STATE"] = persists


def _complain(why: str) -> int:
    print(f"argus: {why.encode('unicode_escape').decode()}", file=sys.stderr)
    return 2


def _exit(status: int) -> NoReturn:
    """At once, so that the program has no chance to catch it and carry on."""
    for stream in (sys.stdout, sys.stderr, sys.__stdout__):
        with contextlib.suppress(Exception):
            stream.flush()  # type: ignore[union-attr]
    os._exit(status)


def _replay(output: str, run_id: str, target: str, given: dict[str, Any], seal: Seal) -> int:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            original = load(run_id, ArgusConfig())
            graph = _import_sealed(target, original, seal)
            session = Session(Trace([original]), graph, _options_of(graph), seal)
            trace = session.run(
                given["from_node"], given["set"], given["context"], given["configurable"]
            )
    except ArgusError as error:
        return _complain(str(error))
    except Exception:
        traceback.print_exc()
        return 2
    run = trace._runs[0]
    if output == "json":
        print(json.dumps(run.summary()))
    elif trace.replay:
        print(f"{trace.replay.verdict}: {run.verdict()}\nNext: argus diff {run_id} {trace.id}")
    return int(run.is_failing)


def main(args: list[str]) -> int:
    output, run_id, target, written = args
    given = json.loads(written)
    os.environ["LANGSMITH_TRACING"] = os.environ["LANGCHAIN_TRACING_V2"] = "false"
    seal = Seal(given["live"])
    seal.when_stopped = lambda why: _exit(_complain(why))
    status = _replay(output, run_id, target, given, seal)
    # The program's exit handlers are sealed too, but cannot change a verdict that is given.
    seal.when_stopped = lambda why: _exit(status)
    return status
