"""The attributes of `RawSignals` and `VitalsSnapshot` that need not be fast."""

from __future__ import annotations

import dataclasses
import datetime
import functools
import json
from collections.abc import Callable, Collection, Mapping
from typing import Any

from agent_vitals.schema import RawSignals, TemporalMetricsResult, VitalsSnapshot

Record = RawSignals | VitalsSnapshot

_SPEC_VERSION = "1.0.0"
_TYPED: dict[str, Callable[[Any], object]] = {
    "timestamp": lambda text: datetime.datetime.fromisoformat(text.replace("Z", "+00:00")),
    "metrics": lambda data: TemporalMetricsResult(**data),
    "reasons": tuple,
}


def attribute(record: Record, name: str) -> object:
    if name in _METHODS:
        return functools.partial(_METHODS[name], record)
    fields = record.to_dict()
    if name == "spec_version" and isinstance(record, VitalsSnapshot):
        return _SPEC_VERSION
    if name not in fields:
        raise AttributeError(f"{type(record).__name__} has no attribute {name!r}")
    return _TYPED[name](fields[name]) if name in _TYPED else fields[name]


def plain(value: Any) -> Any:
    """A snapshot's constructor arguments, as plain data."""
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, datetime.datetime):
        return value.astimezone(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    if isinstance(value, RawSignals):
        return value.to_dict()
    is_record = dataclasses.is_dataclass(value) and not isinstance(value, type)
    return dataclasses.asdict(value) if is_record else value


def _dump(
    record: Record,
    *,
    mode: str = "python",
    include: Collection[str] | None = None,
    exclude: Collection[str] | None = None,
    exclude_none: bool = False,
) -> dict[str, Any]:
    fields = record.to_dict()
    if isinstance(record, VitalsSnapshot):
        fields["spec_version"] = _SPEC_VERSION
        if mode == "python":
            fields["timestamp"] = attribute(record, "timestamp")
    return _chosen(fields, include, exclude, exclude_none)


def _chosen(fields: dict[str, Any], include: Any, exclude: Any, drop_none: bool) -> dict[str, Any]:
    def inside(choice: Any, name: str) -> Any:
        part = choice.get(name) if isinstance(choice, Mapping) else None
        return part if isinstance(part, Collection) else None

    return {
        name: _chosen(value, inside(include, name), inside(exclude, name), drop_none)
        if isinstance(value, dict)
        else value
        for name, value in fields.items()
        if (include is None or name in include)
        and (name not in (exclude or ()) or inside(exclude, name) is not None)
        and not (drop_none and value is None)
    }


def _dump_json(record: Record, *, indent: int | None = None, **choice: Any) -> str:
    separators = None if indent else (",", ":")
    return json.dumps(_dump(record, mode="json", **choice), indent=indent, separators=separators)


def _describe(record: Record) -> str:
    shown = (f"{k}={v!r}" for k, v in record.to_dict().items() if v and not isinstance(v, dict))
    return f"{type(record).__name__}({', '.join(shown)})"


_METHODS: dict[str, Callable[..., object]] = {
    "model_dump": _dump,
    "model_dump_json": _dump_json,
    "_describe": _describe,
}
