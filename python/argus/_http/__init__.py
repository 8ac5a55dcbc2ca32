"""Hooks the HTTP clients, and nothing above them. What is not watched passes straight on."""

from __future__ import annotations

import functools
import importlib
import threading
from types import ModuleType

from argus import _imports

# The OpenAI and Anthropic clients have moved to httpx2, a fork with the same interface.
_HOOKS = {
    "httpx": "httpx_hook",
    "httpx2": "httpx_hook",
    "requests": "requests_hook",
    "urllib3": "urllib3_hook",
    "aiohttp": "aiohttp_hook",
}
_lock = threading.RLock()
_is_installed = False


def install() -> None:
    global _is_installed
    with _lock:
        if not _is_installed:
            _is_installed = True
            for library, hook in _HOOKS.items():
                _imports.when_imported(library, functools.partial(_patch, hook))


def _patch(hook: str, library: ModuleType) -> None:
    importlib.import_module(f"{__name__}.{hook}").patch(library)
