"""Hooks a library when the program imports it. Argus itself imports none that it hooks."""

from __future__ import annotations

import functools
import importlib.machinery
import importlib.util
import sys
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

from argus import _log

Hook = Callable[[ModuleType], None]

_waiting: dict[str, list[Hook]] = {}


def when_imported(name: str, hook: Hook, *, is_vital: bool = False) -> None:
    """Call `hook` with the module, now if it has been imported.

    If it raises, the program goes on unhooked, unless the hook `is_vital`.
    """
    if not is_vital:
        hook = functools.partial(_try, hook)
    if name in sys.modules and sys.modules[name] is not None:
        # This waits, if another thread is still importing it.
        return hook(importlib.import_module(name))
    _waiting.setdefault(name, []).append(hook)
    if _finder not in sys.meta_path:
        # An import that is under way is going through the old list.
        sys.meta_path = [_finder, *sys.meta_path]


def _try(hook: Hook, module: ModuleType) -> None:
    try:
        hook(module)
    except Exception as error:
        _log.own_fault(f"hooking {module.__name__}", error)


class _Finder:
    def __init__(self) -> None:
        self._asking: set[tuple[int, str]] = set()

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        question = threading.get_ident(), name
        if name not in _waiting or question in self._asking:
            return None
        self._asking.add(question)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._asking.discard(question)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


class _Loader:
    """Stands in for a module's loader until the module is run."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        for hook in _waiting.pop(module.__name__, ()):
            hook(module)


_finder = _Finder()
