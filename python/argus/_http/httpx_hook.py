"""Hooks httpx below its redirects and authentication, so that each hop is one exchange."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from typing import Any

from argus._http import tap
from argus._http.exchange import Exchange, Record, body_of, error_of


def patch(httpx: Any) -> None:
    class Tee(httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        """Passes each chunk on as it arrives, and reads nothing that the caller does not."""

        def __init__(self, stream: Any, exchange: Exchange, failure: Exception | None) -> None:
            self._stream = stream
            self._exchange = exchange
            self._failure = failure

        def __iter__(self) -> Iterator[bytes]:
            with self._exchange:
                yield from map(self._exchange.add, self._stream)
                if self._failure:
                    raise self._failure

        async def __aiter__(self) -> AsyncIterator[bytes]:
            with self._exchange:
                async for chunk in self._stream:
                    yield self._exchange.add(chunk)
                if self._failure:
                    raise self._failure

        def close(self) -> None:
            self._exchange.end()
            self._stream.close()

        async def aclose(self) -> None:
            self._exchange.end()
            await self._stream.aclose()

    def describe(request: Any) -> Exchange:
        body = getattr(request, "_content", request.stream)
        return Exchange(request.method, str(request.url), request.headers.raw, body)

    def serve(record: Record, exchange: Exchange) -> Any:
        failure = error_of(record, httpx, httpx.TransportError) if record["error"] else None
        if record["status"] is None:
            raise failure or httpx.ReadError("no response was recorded")
        headers = [(name.encode(), value.encode()) for name, value in record["headers"]]
        stream = httpx.ByteStream(body_of(record))
        return watch(
            httpx.Response(record["status"], headers=headers, stream=stream), exchange, failure
        )

    def watch(response: Any, exchange: Exchange, failure: Exception | None = None) -> Any:
        exchange.status = response.status_code
        if exchange.is_recorded:
            exchange.headers = response.headers.multi_items()
        if hasattr(response, "_content"):  # A transport that has no wire behind it.
            exchange.add(response.content)
            exchange.end()
            return response
        encodings = (it for name, it in response.headers.raw if name.lower() == b"content-encoding")
        exchange.encoding = b",".join(encodings).decode("latin-1") or "identity"
        encoding = {"content-encoding": exchange.encoding}
        exchange.decompress = lambda raw: httpx.Response(200, headers=encoding, content=raw).read()
        response.stream = Tee(response.stream, exchange, failure)
        return response

    class Tapped:
        def __init__(self, transport: Any, exchange: Exchange, served: Record | None) -> None:
            self._transport = transport
            self._exchange = exchange
            self._served = served

        def handle_request(self, request: Any) -> Any:
            with tap.Sending(self._exchange):
                if self._served:
                    return serve(self._served, self._exchange)
                return watch(self._transport.handle_request(request), self._exchange)

        async def handle_async_request(self, request: Any) -> Any:
            with tap.Sending(self._exchange):
                if self._served:
                    return serve(self._served, self._exchange)
                return watch(await self._transport.handle_async_request(request), self._exchange)

    class Deferred:
        """The request is known only when the transport is handed it."""

        def __init__(self, transport: Any) -> None:
            self._transport = transport

        def _chosen(self, request: Any) -> Any:
            exchange, served = tap.begin(request.method, lambda: describe(request))
            return Tapped(self._transport, exchange, served) if exchange else self._transport

        def handle_request(self, request: Any) -> Any:
            return self._chosen(request).handle_request(request)

        def handle_async_request(self, request: Any) -> Any:
            return self._chosen(request).handle_async_request(request)

        def __getattr__(self, name: str) -> Any:
            return getattr(self._transport, name)

    def hook(client: Any) -> None:
        choose = client._transport_for_url
        client._transport_for_url = lambda self, url: Deferred(choose(self, url))

    hook(httpx.Client)
    hook(httpx.AsyncClient)
