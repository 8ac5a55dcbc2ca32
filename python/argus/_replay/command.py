"""The Python process under `argus replay ID --graph MODULE:ATTR`."""

from __future__ import annotations

import functools
import importlib
import pathlib
import sys
import traceback
from typing import Any

from langchain_core.runnables import Runnable

from argus import _http
from argus._config import ArgusConfig, combine
from argus._errors import ArgusError, ReplayError
from argus._langgraph.handler import Handler
from argus._replay.handover import Handover, exit_at_once
from argus._replay.session import Session
from argus._seal import lifted, seal_process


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


def _options_of(graph: Any) -> ArgusConfig | None:
    """The options of the watcher that the program itself puts on the graph, validators included."""
    app = graph.compile() if "compile" in getattr(graph, "__dict__", {}) else graph
    callbacks = (getattr(app, "config", None) or {}).get("callbacks") or []
    handlers = [h for h in getattr(callbacks, "handlers", callbacks) if isinstance(h, Handler)]
    return handlers[0].config if handlers else None


def _import_sealed(target: str, handover: Handover) -> Any:
    """A script with no main guard runs its graph here, so it too is played back to."""
    seal = handover.seal
    seal.playback = handover.playback(0)
    seal.who = lambda: f"the top level of {target.rpartition(':')[0]}"
    advice = "put that under a `__main__` guard, or replay the script with `-- python SCRIPT`"

    def stop(why: str) -> None:
        if getattr(seal.playback, "ended_early", None):
            handover.fail(f"{seal.who()} asks a model what was not recorded; {advice}")
        handover.stop(why)

    seal.when_stopped = stop
    _http.install()
    seal_process(seal)
    try:
        return _import(target)
    except SystemExit:
        raise ReplayError(f"{seal.who()} exits; {advice}") from None


def _replay(handover: Handover) -> None:
    given = handover.settings["graph"]
    graph = _import_sealed(given["target"], handover)
    session = Session(handover.original, graph, combine(_options_of(graph), {}), handover.seal)

    def stop(why: str) -> None:
        with lifted():
            if run := session.cut_short():
                handover.give(run, session.config)
        handover.stop(why)

    handover.seal.when_stopped = stop
    run = session.run(
        given["from_node"], given["set"], given["context"], given["configurable"], handover.playback
    )
    handover.give(run, session.config)


def main() -> int:
    handover = Handover()
    try:
        _replay(handover)
    except ArgusError as error:
        handover.fail(str(error))
    except Exception as error:
        traceback.print_exc()
        handover.fail(f"the graph could not be loaded: {type(error).__name__}")
    # The program's exit handlers are sealed too, but cannot change a verdict that is given.
    handover.seal.when_stopped = lambda why: exit_at_once()
    return 0
