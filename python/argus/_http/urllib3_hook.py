"""Hooks urllib3 at its pools, which is where botocore and other direct users come in."""

from __future__ import annotations

import functools
import io
from collections.abc import Iterator
from typing import Any

import urllib3

from argus._http import tap
from argus._http.exchange import Exchange


def response_of(body: bytes, headers: list[tuple[str, str]], status: int = 200) -> Any:
    return urllib3.HTTPResponse(io.BytesIO(body), headers, status, preload_content=False)  # type: ignore[arg-type]


def tee(raw: Any, exchange: Exchange) -> None:
    """Copy what the caller reads, by whichever method, as it reads it."""
    encoding = raw.headers.get("content-encoding", "identity")

    def note_form(amt: object = None, decode_content: bool | None = None, **_: object) -> None:
        if not (raw.decode_content if decode_content is None else decode_content):
            exchange.encoding = encoding
            exchange.decompress = lambda data: response_of(
                data, [("content-encoding", encoding)]
            ).read()

    def reading(name: str) -> Any:
        def read(*args: Any, **kwargs: Any) -> Any:
            note_form(*args[:2], **kwargs)
            with exchange.ending_on_failure():
                data = getattr(type(raw), name)(raw, *args, **kwargs)
            exchange.add(data or b"")
            amount = args[0] if args else kwargs.get("amt")
            # With no amount, `read` gives all that is left.
            if (name == "read" and amount is None) or (not data and amount != 0 and raw.closed):
                exchange.end()
            return data

        return read

    def read_chunked(*args: Any, **kwargs: Any) -> Iterator[bytes]:
        note_form(*args[:2], **kwargs)
        with exchange.ending_on_failure():
            yield from map(exchange.add, type(raw).read_chunked(raw, *args, **kwargs))
        exchange.end()

    def stream(*args: Any, **kwargs: Any) -> Iterator[bytes]:
        yield from type(raw).stream(raw, *args, **kwargs)
        exchange.end()

    def close() -> None:
        exchange.end()
        type(raw).close(raw)

    raw.read, raw.read_chunked, raw.stream, raw.close = reading("read"), read_chunked, stream, close
    if hasattr(raw, "read1"):
        raw.read1 = reading("read1")


def patch(library: Any) -> None:
    original = library.HTTPConnectionPool.urlopen

    @functools.wraps(original)
    def urlopen(pool: Any, method: str, url: str, *args: Any, **kwargs: Any) -> Any:
        def describe() -> Exchange:
            given = {**dict(zip(("body", "headers"), args, strict=False)), **kwargs}
            headers = given.get("headers") or pool.headers
            return Exchange(method.upper(), url, headers.items(), given.get("body"))

        # urllib3 also calls itself, to try again.
        exchange = None if tap.is_sending() else tap.begin_call(method, describe)
        if exchange is None:
            return original(pool, method, url, *args, **kwargs)
        with tap.sending(exchange):
            response = original(pool, method, url, *args, **kwargs)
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
