"""Answers a replay's requests: with the HTTP that was recorded, or else the model's replies."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urlsplit

from argus import _native
from argus._failures import text_of
from argus._http.exchange import Exchange, Record
from argus._seal import WAY_ON, Seal

_REDACTED = "[REDACTED]"


class Recorded:
    def __init__(self, original: _native.Run, first_step: int, seal: Seal) -> None:
        self._records = original.http()
        self._seal = seal
        self._nodes = [step["node"] for step in original.steps()] if self._records else []
        self._used = {at for at, record in enumerate(self._records) if record["step"] < first_step}
        self._requests = [_parsed(record["request"]) for record in self._records]
        self._script = _native.Script(original, first_step, seal.asks_model)
        self._lock = threading.Lock()
        # Told of each reply that is played, as `argus_replay::Played`.
        self.when_played: Callable[[dict[str, Any]], None] = lambda played: None
        # What the model had no recorded reply to, if the replay ended at that.
        self.ended_early: str | None = None

    def answer(self, node: str, request: Exchange) -> Record | None:
        body = _parsed(request.request)
        with self._lock:
            matches = [at for at in range(len(self._records)) if self._fits(at, request, body)]
            unused = [at for at in matches if at not in self._used]
            unused.sort(key=lambda at: self._nodes[self._records[at]["step"]] != node)
            # A success can be served twice. A new retry of a failure has no recorded outcome.
            again = [at for at in matches if (self._records[at]["status"] or 500) < 400]
            for at in unused or again[-1:]:
                self._used.add(at)
                self._look_up(request)  # So that its reply counts as played.
                return self._records[at]
        if served := self.reply(request):
            return served
        if not self._seal.is_live:
            self._seal.stop(self._explain(request, bool(matches)))
        return None

    def reply(self, request: Exchange) -> Record | None:
        with self._lock:
            found = self._look_up(request)
        if isinstance(found, dict):
            self.when_played(found)
            body = found["body"].decode("latin-1")
            return {**found, "body": body, "is_binary": True, "error": None}
        if found is not None and not self._seal.asks_model:
            if self._seal.why_stopped is None:
                self.ended_early = found
            request.end()
            self._seal.stop(f"{found}, and no reply to that is recorded; {WAY_ON}")
        return None

    def _look_up(self, request: Exchange) -> dict[str, Any] | str | None:
        if request.method != "POST":
            return None
        url = urlsplit(request.url)
        encoding = request.request_headers.get("content-encoding", "")
        return self._script.answer(text_of(f"{url.path}?{url.query}"), request.sent, encoding)

    def _fits(self, at: int, request: Exchange, body: object) -> bool:
        record = self._records[at]
        return (
            record["method"] == request.method
            and record["body"] is not None
            and _is_like(unquote(record["url"]), unquote(request.url))
            and _is_like(self._requests[at], body)
        )

    def _explain(self, request: Exchange, is_exhausted: bool) -> str:
        url = urlsplit(request.url)
        alike = [r for r in self._records if urlsplit(r["url"]).path == url.path]
        if not self._records:
            why = "the run has no recorded HTTP (the `record_http` option records it)"
        elif is_exhausted:
            why = "its recorded attempts all failed, and are used up"
        elif any(record["body"] is None for record in alike):
            why = "its response was too large to record"
        else:
            why = (
                "its query or body differs from the recorded one"
                if alike
                else "it was not recorded"
            )
        place = f"{url.netloc.rpartition('@')[2]}{url.path}"
        return f"{self._seal.who()} tried to send {request.method} {place}, but {why}; {WAY_ON}"


def _parsed(body: str | None) -> object:
    try:
        return json.loads(body or "")
    except (ValueError, RecursionError):
        return body


def _is_like(recorded: object, sent: object) -> bool:
    """Equality, in which a redacted part stands for anything."""
    if isinstance(recorded, dict) and isinstance(sent, dict):
        return recorded.keys() == sent.keys() and all(_is_like(recorded[k], sent[k]) for k in sent)
    if isinstance(recorded, list) and isinstance(sent, list):
        return len(recorded) == len(sent) and all(map(_is_like, recorded, sent))
    if not (isinstance(recorded, str) and isinstance(sent, str) and _REDACTED in recorded):
        return recorded in (sent, _REDACTED)
    first, *middle, last = recorded.split(_REDACTED)
    at = len(first)
    for part in middle:
        if (at := sent.find(part, at)) < 0:
            return False
        at += len(part)
    return sent.startswith(first) and sent[at:].endswith(last)
