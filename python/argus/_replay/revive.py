"""Turns recorded data back into the objects that it was copied from.

Nothing is imported or unpickled: a class is used only if today's program has already loaded it,
and only if it is of a kind that holds data.
"""

from __future__ import annotations

import collections
import dataclasses
import datetime
import decimal
import enum
import functools
import gc
import operator
import pathlib
import re
import sys
import types
import uuid
from collections.abc import Callable
from typing import Any

from langgraph.types import Command, Overwrite, Send
from pydantic import BaseModel

_MARKER = re.compile(r"\[(REDACTED)\]|\[(TRUNCATED): \d+ more|\[(UNRECORDED): key")
_TIMES = (datetime.datetime, datetime.date, datetime.time)
_CALLED = (
    *(set, frozenset, tuple, collections.deque, collections.OrderedDict, collections.Counter),
    *(decimal.Decimal, uuid.UUID, pathlib.PosixPath, pathlib.WindowsPath),
)
_MAKERS: dict[str, Callable[[Any], object]] = {
    "builtins:bytes": str.encode,
    "builtins:dict[int]": lambda data: {
        int(key) if key.lstrip("-").isdigit() else key: value for key, value in data.items()
    },
    "types:SimpleNamespace": lambda data: types.SimpleNamespace(**data),
    "langgraph.types:Send": lambda data: Send(data["node"], data["arg"]),
    "langgraph.types:Overwrite": lambda data: Overwrite(data["value"]),
    "langgraph.types:Command": lambda data: Command(**data),
    **{f"{kind.__module__}:{kind.__name__}": kind for kind in _CALLED},
    **{f"datetime:{kind.__name__}": kind.fromisoformat for kind in _TIMES},
}


class Lost(Exception):
    """A value cannot be restored. The text says why."""


def revive(value: Any) -> Any:
    """`value` is as `Run.typed` gives it. The result shares nothing with it."""
    if isinstance(value, str) and (marker := _MARKER.search(value)):
        raise Lost(str(marker[marker.lastindex or 0]).lower())
    if isinstance(value, list):
        return [revive(item) for item in value]
    if isinstance(value, dict):
        return {revive(key): revive(item) for key, item in value.items()}
    if not isinstance(value, tuple):
        return value
    name, data = value
    if name is None:
        raise Lost(f"not recorded: {data.removeprefix('[UNRECORDED: ').removesuffix(']')}")
    data = revive(data)
    try:
        if name not in _MAKERS and (keyed := re.fullmatch(r"builtins:dict\[(.+)\]", name)):
            return _keyed(_find(keyed[1]), data)
        return _MAKERS[name](data) if name in _MAKERS else _instance(_find(name), data)
    except Lost:
        raise
    except Exception as error:
        raise Lost(f"it no longer fits {name}: {type(error).__name__}") from error


def _find(name: str) -> type:
    module, _, path = name.partition(":")
    found: object = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    if isinstance(found, type):
        return found
    # It was defined in a function, or in a script that is now imported under another name.
    classes = [c for c in gc.get_objects() if issubclass(type(c), type) and c.__qualname__ == path]
    for known in reversed([c for c in classes if c.__module__ == module] or classes):
        if module in ("__main__", known.__module__):
            return known  # type: ignore[no-any-return]
    raise Lost(f"the program has no class {name}")


def _instance(cls: Any, data: Any) -> object:
    if issubclass(cls, BaseModel):
        # Validators ran when the object was made, and may not be safe to run twice.
        return cls.model_construct(**{k: v for k, v in data.items() if k in cls.model_fields})
    if dataclasses.is_dataclass(cls):
        return _dataclass(cls, data)
    if issubclass(cls, enum.Enum):
        return _member(cls, data)
    if issubclass(cls, tuple):
        return tuple.__new__(cls, data)
    if cls.__module__ == "numpy":
        return cls(data)
    for plain in (str, int, float):
        if issubclass(cls, plain):
            return plain.__new__(cls, data)
    if issubclass(cls, BaseException):
        return cls.__new__(cls, data.partition(": ")[2])
    if issubclass(cls, (dict, list)) and cls is not collections.defaultdict:
        base: Any = dict if issubclass(cls, dict) else list
        base.__init__(made := base.__new__(cls), data)
        return made
    raise Lost(f"a {cls.__name__} cannot be rebuilt from its data")


def _member(cls: Any, data: Any) -> object:
    """A member is recorded by its value if it is plain data too or has a text, else by name."""
    if issubclass(cls, enum.Flag) and isinstance(data, str):
        parts = (cls[p] if p.isidentifier() else cls(int(p, 0)) for p in data.split("|"))
        return functools.reduce(operator.or_, parts)
    if isinstance(data, str) and not issubclass(cls, str) and data not in cls._value2member_map_:
        return cls[data]
    return cls(tuple(data) if issubclass(cls, tuple) else data)


def _keyed(cls: type, data: dict[str, object]) -> dict[object, object]:
    """The first key was a `cls`, which is a kind of text. The others may have been plain."""
    is_enum = issubclass(cls, enum.Enum)
    values = getattr(cls, "_value2member_map_", ())
    return {k if is_enum and k not in values else _instance(cls, k): v for k, v in data.items()}


def _dataclass(cls: Any, data: dict[str, object]) -> object:
    made = object.__new__(cls)
    for field in dataclasses.fields(cls):
        if field.name in data:
            value = data[field.name]
        elif field.default_factory is not dataclasses.MISSING:
            value = field.default_factory()
        elif (value := field.default) is dataclasses.MISSING:
            raise Lost(f"{cls.__name__} now needs `{field.name}`")
        object.__setattr__(made, field.name, value)
    return made
