"""Hears the status of each HTTP response, since most clients return a failure without raising."""

from __future__ import annotations

import functools
import inspect
from types import ModuleType
from typing import Any

from argus import _imports
from argus._langgraph.caught import tracing

# The method of each library that returns the final response, and that response's status.
_CLIENTS = {
    "httpx": [("Client", "send", "status_code"), ("AsyncClient", "send", "status_code")],
    "requests": [("Session", "send", "status_code")],
    "aiohttp": [("ClientSession", "_request", "status")],
}
_CLIENTS["httpx2"] = _CLIENTS["httpx"]
_hooked: set[str] = set()


def listen(libraries: frozenset[str]) -> None:
    for library in _CLIENTS.keys() & libraries - _hooked:
        _hooked.add(library)
        _imports.when_imported(library, _patch)


def is_used(libraries: frozenset[str]) -> bool:
    return not libraries.isdisjoint(_CLIENTS)


def _patch(library: ModuleType) -> None:
    for name, method, status in _CLIENTS[library.__name__]:
        client = getattr(library, name)
        setattr(client, method, _reporting(getattr(client, method), status))


def _reporting(send: Any, status: str) -> Any:
    @functools.wraps(send)
    def reported(*args: Any, **kwargs: Any) -> Any:
        response = send(*args, **kwargs)
        tracing.on_response(getattr(response, status, 0))
        return response

    @functools.wraps(send)
    async def reported_async(*args: Any, **kwargs: Any) -> Any:
        response = await send(*args, **kwargs)
        tracing.on_response(getattr(response, status, 0))
        return response

    return reported_async if inspect.iscoroutinefunction(send) else reported
