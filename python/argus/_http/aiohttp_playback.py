"""Gives aiohttp a recorded response, over a connection that leads nowhere."""

from __future__ import annotations

import asyncio
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

from argus._http.exchange import Record, body_of


class _Transport(asyncio.Transport):
    """Answers the first bytes that it is given with the whole response."""

    def __init__(self, protocol: ResponseHandler, response: bytes) -> None:
        super().__init__()
        self._protocol = protocol
        self._response = response

    def write(self, data: object) -> None:
        if response := self._response:
            self._response = b""
            asyncio.get_running_loop().call_soon(self._protocol.data_received, response)

    def writelines(self, list_of_data: object) -> None:
        self.write(list_of_data)

    def is_closing(self) -> bool:
        return False

    def close(self) -> None:
        asyncio.get_running_loop().call_soon(self._protocol.connection_lost, None)

    abort = close


class _Connector(aiohttp.BaseConnector):
    def __init__(self, response: bytes) -> None:
        super().__init__()
        self._response = response

    async def _create_connection(self, *_: Any, **__: Any) -> ResponseHandler:
        protocol = ResponseHandler(asyncio.get_running_loop())
        protocol.connection_made(_Transport(protocol, self._response))
        return protocol


async def serve(record: Record, session: Any, url: Any, raise_for_status: Any) -> Any:
    body = body_of(record)
    headers = [*record["headers"], ("content-length", len(body))]
    head = f"HTTP/1.1 {record['status']} Replayed\r\n"
    head += "".join(f"{name}: {value}\r\n" for name, value in headers)
    async with aiohttp.ClientSession(
        connector=_Connector(f"{head}\r\n".encode() + body),
        raise_for_status=session.raise_for_status,
        read_bufsize=len(body) + 1,  # The session ends here, so it must take all at once.
    ) as played:
        return await played.post(session._build_url(url), raise_for_status=raise_for_status)
