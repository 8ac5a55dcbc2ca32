"""Hooks urllib3 at its pools, which is where botocore and other direct users come in."""

from __future__ import annotations

import contextlib
import functools
import io
from collections.abc import Callable, Iterator
from typing import Any

import urllib3

from argus._http import tap
from argus._http.exchange import Exchange, body_of


def response_of(body: bytes, headers: list[tuple[str, str]], status: int = 200) -> Any:
    return urllib3.HTTPResponse(io.BytesIO(body), headers, status, preload_content=False)  # type: ignore[arg-type]


def tee(raw: Any, exchange: Exchange) -> None:
    """Copy what the caller reads, by whichever method, as it reads it."""
    raw._argus_exchange = exchange


def _copying(method: Any, copy: Callable[..., Any]) -> Any:
    """Methods are wrapped on the class. On a response they would keep it from being collected."""

    @functools.wraps(method)
    def wrapped(raw: Any, *args: Any, **kwargs: Any) -> Any:
        if (exchange := vars(raw).get("_argus_exchange")) is None:
            return method(raw, *args, **kwargs)
        return copy(method, raw, exchange, *args, **kwargs)

    return wrapped


def _note_form(
    raw: Any,
    exchange: Exchange,
    amt: object = None,
    decode_content: bool | None = None,
    **_: object,
) -> None:
    if not (raw.decode_content if decode_content is None else decode_content):
        exchange.encoding = raw.headers.get("content-encoding", "identity")
        headers = [("content-encoding", exchange.encoding)]
        exchange.decompress = lambda data: response_of(data, headers).read()


def _read(method: Any, raw: Any, exchange: Exchange, *args: Any, **kwargs: Any) -> Any:
    _note_form(raw, exchange, *args[:2], **kwargs)
    with exchange:
        data = method(raw, *args, **kwargs)
    exchange.add(data or b"")
    amount = args[0] if args else kwargs.get("amt")
    # With no amount, `read` gives all that is left.
    if (method.__name__ == "read" and amount is None) or (not data and amount != 0 and raw.closed):
        exchange.end()
    return data


def _read_chunked(
    method: Any, raw: Any, exchange: Exchange, *args: Any, **kwargs: Any
) -> Iterator[bytes]:
    _note_form(raw, exchange, *args[:2], **kwargs)
    with exchange, contextlib.closing(method(raw, *args, **kwargs)) as chunks:
        yield from map(exchange.add, chunks)
    exchange.end()


def _stream(
    method: Any, raw: Any, exchange: Exchange, *args: Any, **kwargs: Any
) -> Iterator[bytes]:
    yield from method(raw, *args, **kwargs)
    exchange.end()


def _close(method: Any, raw: Any, exchange: Exchange) -> None:
    exchange.end()
    method(raw)


def patch(library: Any) -> None:
    copies: dict[str, Callable[..., Any]] = {
        "read": _read,
        "read1": _read,
        "read_chunked": _read_chunked,
        "stream": _stream,
        "close": _close,
    }
    for name, copy in copies.items():
        if method := vars(library.HTTPResponse).get(name):
            setattr(library.HTTPResponse, name, _copying(method, copy))
    original = library.HTTPConnectionPool.urlopen

    @functools.wraps(original)
    def urlopen(pool: Any, method: str, url: str, *args: Any, **kwargs: Any) -> Any:
        def describe() -> Exchange:
            given = {**dict(zip(("body", "headers"), args, strict=False)), **kwargs}
            headers = given.get("headers") or pool.headers
            return Exchange(method.upper(), url, headers.items(), given.get("body"))

        # urllib3 also calls itself, to try again.
        exchange, served = (None, None) if tap.is_sending() else tap.begin_call(method, describe)
        if exchange is None:
            return original(pool, method, url, *args, **kwargs)
        with tap.Sending(exchange):
            if served is None:
                response = original(pool, method, url, *args, **kwargs)
            else:
                response = response_of(body_of(served), served["headers"], served["status"])
                if kwargs.get("preload_content", True):
                    response.read(cache_content=True)
        exchange.status = response.status
        if isinstance(getattr(response, "_body", None), bytes):  # It has been read already.
            exchange.encoding = (
                "" if response.decode_content else response.headers.get("content-encoding", "")
            )
            exchange.add(response.data)
            exchange.end()
        elif isinstance(response, library.HTTPResponse):
            tee(response, exchange)
        return response

    library.HTTPConnectionPool.urlopen = urlopen
