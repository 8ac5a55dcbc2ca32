"""Questions about stored runs. Each takes `store=`, and answers as the command's `--json` does."""

from __future__ import annotations

import datetime
import os
from collections.abc import Mapping
from typing import Any, Literal

from argus import _connection
from argus._config import ArgusConfig
from argus._service import flush

Place = str | os.PathLike[str] | None
_FLUSH_SECONDS = 10


def _ask(question: str, store: Place, arguments: dict[str, Any]) -> Any:
    # This process's own runs may still be on their way to the store.
    flush(_FLUSH_SECONDS)
    given = {name: value for name, value in arguments.items() if value is not None}
    return _connection.ask(question, given, ArgusConfig(store=store))


def _plain(filters: dict[str, Any]) -> dict[str, Any]:
    for name in ("since", "until"):
        if isinstance(moment := filters.get(name), datetime.timedelta):
            moment = datetime.datetime.now(datetime.timezone.utc) - moment
        if isinstance(moment, datetime.datetime):
            filters[name] = moment.astimezone().isoformat()
    if isinstance(pairs := filters.get("where"), Mapping):
        filters["where"] = [f"{key}={value}" for key, value in pairs.items()]
    elif isinstance(pairs, str):
        filters["where"] = [pairs]
    return filters


def runs(*, limit: int = 20, store: Place = None, **filters: Any) -> list[dict[str, Any]]:
    """List stored runs, newest first, or by `sort`: "cost", "duration" or "tokens".

    The filters are `search`, `where`, `graph`, `thread_id`, `release`, `rule`, `tool`, `since`,
    `until`, `failed` and `outcome`.
    """
    return list(_ask("runs", store, {**_plain(filters), "limit": limit}))


def stats(by: str = "graph", *, store: Place = None, **filters: Any) -> list[dict[str, Any]]:
    """Sum runs by release, graph, model, tool, day or a metadata key. See `runs` for filters."""
    return list(_ask("stats", store, {**_plain(filters), "by": by}))


def compare(
    before: str | None = None,
    after: str | None = None,
    *,
    graph: str | None = None,
    store: Place = None,
) -> dict[str, Any]:
    """Return the `changes` between two releases or periods, and `notes` on what cannot be told."""
    return dict(_ask("compare", store, {"before": before, "after": after, "graph": graph}))


def thread(id: str, *, store: Place = None) -> list[dict[str, Any]]:
    """Read a thread as one conversation: each `run`, oldest first, and the `messages` it added."""
    return list(_ask("thread", store, {"id": str(id)}))


def label(
    id: object, outcome: Literal["pass", "fail"], note: str | None = None, *, store: Place = None
) -> None:
    """Say how a run turned out. `id` may be a UUID, a unique prefix or "last"."""
    _ask("label", store, {"id": str(id), "outcome": str(outcome).lower(), "note": note})
