"""Matches a replay's requests with the recorded ones."""

from __future__ import annotations

import json
import threading
from urllib.parse import unquote, urlsplit

from argus._http.exchange import Exchange, Record
from argus._seal import WAY_ON, Seal

_REDACTED = "[REDACTED]"


class Recorded:
    def __init__(self, records: list[Record], nodes: list[str], first_step: int, seal: Seal):
        """`nodes` names the node of each of the original's steps."""
        self._records, self._nodes, self._seal = records, nodes, seal
        self._used = {at for at, record in enumerate(records) if record["step"] < first_step}
        self._requests = [_parsed(record["request"]) for record in records]
        self._lock = threading.Lock()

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
                return self._records[at]
        if not self._seal.is_live:
            self._seal.stop(self._explain(request, bool(matches)))
        return None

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
