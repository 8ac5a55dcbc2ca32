"""Hooks aiohttp at its sessions. It reads ahead of the caller, so bytes are copied as they come."""

from __future__ import annotations

import functools
import json
import weakref
from typing import Any

from argus import _log
from argus._http import tap
from argus._http.exchange import Exchange

# The responses that are being copied, by the id of their reader, which can hold no attribute.
_copying: dict[int, Exchange] = {}


def patch(aiohttp: Any) -> None:
    request = aiohttp.ClientSession._request

    @functools.wraps(request)
    async def watched_request(session: Any, method: str, url: Any, **kwargs: Any) -> Any:
        def describe() -> Exchange:
            body = kwargs.get("data")
            if kwargs.get("json") is not None:
                body = json.dumps(kwargs["json"], default=lambda _: None, skipkeys=True)
            headers = {**session.headers, **dict(kwargs.get("headers") or {})}
            return Exchange(
                method.upper(), str(url), headers.items(), getattr(body, "_value", body)
            )

        exchange, served = (None, None) if tap.is_sending() else tap.begin_call(method, describe)
        if exchange is None:
            return await request(session, method, url, **kwargs)
        with tap.Sending(exchange):
            if served is None:
                response = await request(session, method, url, **kwargs)
            else:
                from argus._http.aiohttp_playback import serve

                response = await serve(served, session, url, kwargs.get("raise_for_status"))
        try:
            is_decoded = kwargs.get("auto_decompress")
            _copy(response, exchange, session.auto_decompress if is_decoded is None else is_decoded)
        except Exception as error:
            _log.own_fault("recording a response", error)
        return response

    aiohttp.ClientSession._request = watched_request
    _patch_reader(aiohttp.StreamReader)


def _copy(response: Any, exchange: Exchange, is_decoded: bool) -> None:
    reader = response.content
    exchange.status = response.status
    exchange.encoding = "" if is_decoded else response.headers.get("content-encoding", "")
    for chunk in getattr(reader, "_buffer", ()):
        exchange.add(chunk)
    if reader.is_eof() or reader.exception():
        return exchange.end()
    _copying[id(reader)] = exchange
    # The reader is held until then, so that its id is not used again.
    weakref.finalize(response, lambda: _copying.pop(id(reader), exchange).end()).atexit = False


def _patch_reader(reader: Any) -> None:
    feed_data = reader.feed_data
    feed_eof = reader.feed_eof
    set_exception = reader.set_exception

    @functools.wraps(feed_data)
    def copy_data(self: Any, data: bytes, *args: Any, **kwargs: Any) -> Any:
        if exchange := _copying.get(id(self)):
            exchange.add(data)
        return feed_data(self, data, *args, **kwargs)

    @functools.wraps(feed_eof)
    def note_end(self: Any) -> Any:
        if exchange := _copying.pop(id(self), None):
            exchange.end()
        return feed_eof(self)

    @functools.wraps(set_exception)
    def note_failure(self: Any, error: Any, *args: Any, **kwargs: Any) -> Any:
        """A response that is closed early ends this way too."""
        if exchange := _copying.pop(id(self), None):
            exchange.failed(error)
        return set_exception(self, error, *args, **kwargs)

    reader.feed_data = copy_data
    reader.feed_eof = note_end
    reader.set_exception = note_failure
