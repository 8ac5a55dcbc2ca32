"""One request and its response, from the moment that the request is sent."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Callable, Iterable
from typing import Any, Protocol

LARGEST_BODY = 16 << 20
# The body is stored decompressed, so these no longer describe it.
_STALE_HEADERS = ("content-encoding", "content-length", "transfer-encoding")

Record = dict[str, Any]


class Playback(Protocol):
    def answer(self, node: str, request: Exchange) -> Record | None:
        """The recorded exchange to serve, or None to let the request through."""

    def reply(self, request: Exchange) -> Record | None:
        """The same, for a client of which only the calls to a model are recorded."""


class Exchange:
    def __init__(self, method: str, url: str, headers: Iterable[tuple[Any, Any]], body: object):
        self.when_ended: Callable[[], None] | None = None
        self.method = method
        self.url = url
        self.step = 0
        # The program is waiting, so whatever can be worked out later is.
        self._request_headers = list(headers)
        data = body.encode(errors="replace") if isinstance(body, str) else body or b""
        self.sent = data if isinstance(data, bytes) else None
        # Whether it is kept for a replay, which needs the response's headers.
        self.is_recorded = False
        self.status: int | None = None
        self.headers: list[tuple[str, str]] = []
        self.error: str | None = None
        self.ended_at: float | None = None
        # How the copied bytes are compressed, and how their library would undo that.
        self.encoding = ""
        self.decompress: Callable[[bytes], bytes] = bytes
        self._body: bytearray | None = bytearray()

    def __del__(self) -> None:
        self.end()  # The program dropped a response that it had not read.

    @functools.cached_property
    def request_headers(self) -> dict[str, str]:
        return {_text(name).lower(): _text(value) for name, value in self._request_headers}

    @property
    def request(self) -> str | None:
        is_upload = self.request_headers.get("content-type", "").startswith("multipart/")
        is_kept = self.sent is not None and len(self.sent) <= LARGEST_BODY and not is_upload
        return (self.sent or b"").decode(errors="replace") if is_kept else None

    def add(self, chunk: bytes) -> bytes:
        if self._body is not None:
            self._body += chunk
            if len(self._body) > LARGEST_BODY:
                self._body = None
        return chunk

    def received(self) -> bytes | None:
        return None if self._body is None else bytes(self._body)

    def end(self) -> None:
        """No more of the response will be read. Only the first call counts."""
        tell, self.when_ended = self.when_ended, None
        if tell is not None:
            self.ended_at = time.time()
            tell()

    def failed(self, error: BaseException) -> None:
        # The rest, such as cancellation, is the program's own doing.
        if isinstance(error, Exception):
            self.error = type(error).__name__
        self.end()

    def __enter__(self) -> None:
        """An exception in the block ends the exchange."""

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        # After a `GeneratorExit`, the program may read on with a new iterator.
        if error is not None and not isinstance(error, GeneratorExit):
            self.failed(error)

    def record(self) -> Record:
        """As `argus_core::Exchange`, not yet redacted."""
        body = None
        is_binary = False
        with contextlib.suppress(Exception):  # The caller has seen that it cannot be decompressed.
            data = None if self._body is None else self.decompress(bytes(self._body))
            if data is not None and len(data) <= LARGEST_BODY:
                body = data.decode("latin-1")
                is_binary = True
                body = data.decode()
                is_binary = False
        return {
            "step": self.step,
            "method": self.method,
            "url": self.url,
            "request": self.request,
            "status": self.status,
            "headers": [pair for pair in self.headers if pair[0].lower() not in _STALE_HEADERS],
            "body": body,
            "is_binary": is_binary,
            "error": self.error,
        }


def _text(header: object) -> str:
    return header.decode("latin-1") if isinstance(header, bytes) else str(header)


def body_of(record: Record) -> bytes:
    return str(record["body"]).encode("latin-1" if record["is_binary"] else "utf-8")


def error_of(record: Record, module: object, fallback: type[Exception]) -> Exception:
    """The recorded exception, as the class of that name in the HTTP library's `module`."""
    found = getattr(module, record["error"] or "", None)
    is_known = isinstance(found, type) and issubclass(found, fallback)
    error: Exception = (found if is_known else fallback)(f"{record['error']}, as recorded")  # type: ignore[misc]
    return error
