"""Python runs this in each program that the script of `argus run` starts.

Argus is imported only once there is something to watch, so that other programs are not slowed.
"""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

# The methods that make a graph or begin a mission, by module.
_MAKERS = {
    "langgraph.graph.state": ("StateGraph", "compile"),
    "agent_vitals.monitor": ("AgentVitals", "__init__"),
    "langgraph.func": ("entrypoint", "__call__"),
}


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in _MAKERS else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_hook(module: ModuleType) -> None:
            execute(module)
            _hook(getattr(module, _MAKERS[name][0]), _MAKERS[name][1])

        spec.loader.exec_module = execute_and_hook  # type: ignore[method-assign]
        return spec


def _hook(owner: type, method: str) -> None:
    original = getattr(owner, method)

    @functools.wraps(original)
    def on_first_use(*args: Any, **kwargs: Any) -> Any:
        if _finder not in sys.meta_path:
            return original(*args, **kwargs)
        sys.meta_path.remove(_finder)
        if importlib.util.find_spec("argus") is None:
            print(f"argus: {sys.executable} has no argus-watch, and is unwatched", file=sys.stderr)
        else:
            importlib.import_module("argus._run").follow()
        return getattr(owner, method)(*args, **kwargs)

    setattr(owner, method, on_first_use)


def _run_the_sitecustomize_that_this_hides() -> None:
    here = os.path.dirname(__file__)
    sys.path[:] = [path for path in sys.path if path != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec is not None and spec.loader is not None:
        sys.modules["sitecustomize"] = module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


_finder = _Finder()
if "ARGUS_TALLY" in os.environ:
    sys.meta_path.insert(0, _finder)
_run_the_sitecustomize_that_this_hides()
