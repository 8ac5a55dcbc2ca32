"""One call to a model, as the native sorter reads it."""

from __future__ import annotations

import itertools
import re
import time
from contextvars import ContextVar
from urllib.parse import urlsplit

from argus._failures import text_of
from argus._http.exchange import Exchange

# A first, quick look. The sorter decides.
_MODELS_PATH = re.compile(r"/completions|/responses|/v1/messages|/models?/|/deployments/")
_numbers = itertools.count(1)
# The call that this thread or task made last. A task that it starts inherits that.
last_call: ContextVar[int | None] = ContextVar("argus_last_call", default=None)


def may_be_for_a_model(exchange: Exchange) -> bool:
    return _MODELS_PATH.search(exchange.url) is not None or b'"model"' in (exchange.sent or b"")


class Capture:
    def __init__(self, exchange: Exchange, block: int | None = None, agent: str | None = None):
        self.exchange = exchange
        self.block = block
        self.agent = agent
        self.number = next(_numbers)
        self.after = last_call.get()
        self.started_at = time.time()

    @property
    def path(self) -> str:
        return text_of(urlsplit(self.exchange.url).path)

    @property
    def unrecorded(self) -> dict[str, str]:
        # A header may hold bytes that are no text.
        named = {**self.exchange.request_headers, "url": self.exchange.url}
        return {name: text_of(value) for name, value in named.items()}

    @property
    def request(self) -> bytes | None:
        return self.exchange.sent

    @property
    def request_encoding(self) -> str:
        return self.exchange.request_headers.get("content-encoding", "")

    @property
    def status(self) -> int | None:
        return self.exchange.status

    @property
    def response(self) -> bytes | None:
        return self.exchange.received()

    @property
    def response_encoding(self) -> str:
        return self.exchange.encoding

    @property
    def error(self) -> str | None:
        return self.exchange.error

    @property
    def ended_at(self) -> float:
        return self.exchange.ended_at or time.time()
