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
        # A mock would be given `self`, and lose its own methods.
        if inspect.isfunction(send := getattr(client, method)):
            setattr(client, method, _reporting(send, status))


def _leave_traceback(error: BaseException) -> None:
    """Take out the frame that has just caught it, which a bare `raise` does not put back."""
    BaseException.with_traceback(error, error.__traceback__ and error.__traceback__.tb_next)


def _reporting(send: Any, status: str) -> Any:
    @functools.wraps(send)
    def reported(*args: Any, **kwargs: Any) -> Any:
        try:
            response = send(*args, **kwargs)
        except BaseException as error:
            _leave_traceback(error)
            raise
        tracing.on_response(getattr(response, status, 0))
        return response

    @functools.wraps(send)
    async def reported_async(*args: Any, **kwargs: Any) -> Any:
        try:
            response = await send(*args, **kwargs)
        except BaseException as error:
            _leave_traceback(error)
            raise
        tracing.on_response(getattr(response, status, 0))
        return response

    return reported_async if inspect.iscoroutinefunction(send) else reported
