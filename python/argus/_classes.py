"""Tells the native walker how to read instances of a class without running the user's code."""

import codecs
import collections
import dataclasses
import datetime
import decimal
import enum
import functools
import inspect
import pathlib
import types
import uuid
from collections.abc import Callable
from typing import Any

_LONGEST_BYTES = 1 << 20
_ATTRIBUTES = "attributes"

Reader = Callable[[Any], object]

# Exact types only: a subclass may override these methods.
_READERS: dict[type, Reader] = {
    set: list,
    frozenset: list,
    collections.deque: list,
    bytes: lambda data: _decoded(data),
    datetime.datetime: datetime.datetime.isoformat,
    datetime.date: datetime.date.isoformat,
    datetime.time: datetime.time.isoformat,
    decimal.Decimal: str,
    uuid.UUID: str,
    pathlib.PosixPath: str,
    pathlib.WindowsPath: str,
    types.SimpleNamespace: vars,
}


@functools.lru_cache(maxsize=1024)
def describe(cls: type) -> tuple[str, Reader | str | None, bool]:
    """Return the class's name, its reader, and whether it keeps fields that the reader misses.

    The reader is a function, `"attributes"`, or None for the built-in type that it derives from.
    """
    is_message = cls.__module__.startswith("langchain_core.messages.")
    settings = inspect.getattr_static(cls, "model_config", None)
    has_extras = type(settings) is dict and settings.get("extra") == "allow" and not is_message
    return f"{cls.__module__}:{cls.__qualname__}", _reader(cls), has_extras


def _reader(cls: type) -> Reader | str | None:
    if cls in _READERS:
        return _READERS[cls]
    if issubclass(cls, BaseException):
        return _exception
    if issubclass(cls, (str, dict, list, tuple)):
        return None
    if issubclass(cls, enum.Flag):
        return _flags
    if issubclass(cls, enum.Enum):
        return lambda member: member._value_ if type(member._value_) is str else member._name_
    inherited = {name: kind for base in cls.__mro__[-2::-1] for name, kind in vars(base).items()}
    is_record = "__pydantic_fields__" in inherited or "__dataclass_fields__" in inherited
    if not (is_record or cls.__module__ == "langgraph.types"):
        return None
    slots = {k: v for k, v in inherited.items() if isinstance(v, types.MemberDescriptorType)}
    if dataclasses.is_dataclass(cls) or not is_record:
        slots.pop("__weakref__", None)
        if slots:
            return lambda record: {name: slot.__get__(record) for name, slot in slots.items()}
    if "__getattribute__" in inherited:
        return lambda record: object.__getattribute__(record, "__dict__")
    return _ATTRIBUTES


def _flags(flags: enum.Flag) -> str:
    """A combination has no name before Python 3.11, and the empty one never has."""
    return flags._name_ or str(flags._value_)


def _decoded(data: bytes) -> str | None:
    """None for a text that is too long to read. Binary data raises, at any length."""
    if len(data) <= _LONGEST_BYTES:
        return data.decode()
    codecs.getincrementaldecoder("utf-8")().decode(data[:1024])
    return None


def _exception(error: BaseException) -> str:
    texts = [str(arg) for arg in error.args if type(arg) in (str, int)]
    return f"{type(error).__name__}: {' '.join(texts)}"
