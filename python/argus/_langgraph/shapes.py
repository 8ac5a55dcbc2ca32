"""Declared types, reduced to what can be checked on recorded data."""

from __future__ import annotations

import dataclasses
import inspect
import types
import typing
from collections import abc
from typing import Any

from langgraph.channels import AnyValue, EphemeralValue, LastValue, Topic, UntrackedValue
from pydantic import BaseModel
from typing_extensions import is_typeddict

_SCALARS = {type(None): "none", None: "none", bool: "bool", int: "int", float: "float", str: "str"}
_LISTS = (list, set, frozenset, abc.Sequence, abc.MutableSequence, abc.Set)
_MAPS = (dict, abc.Mapping, abc.MutableMapping)
_REPLACING = (LastValue, EphemeralValue, AnyValue, UntrackedValue)
_DEEPEST = 6


def field_of(name: str, channel: object) -> dict[str, object]:
    if isinstance(channel, _REPLACING):
        return {"name": name, "shape": shape_of(channel.ValueType)}
    return {"name": name, "has_reducer": not isinstance(channel, type)}


def shape_of(annotation: Any, depth: int = 0) -> object:
    base = typing.get_origin(annotation) or annotation
    arguments = typing.get_args(annotation)
    if depth > _DEEPEST or not isinstance(base, abc.Hashable):
        return "any"
    if base in _SCALARS:
        return _SCALARS[base]
    if base is typing.Annotated or getattr(base, "_name", None) in ("Required", "NotRequired"):
        return shape_of(arguments[0], depth + 1)
    if base in (typing.Union, types.UnionType):
        return {"union": [shape_of(option, depth + 1) for option in arguments]}
    if base is typing.Literal:
        is_plain = all(type(option) in _SCALARS for option in arguments)
        return {"literal": list(arguments)} if is_plain else "any"
    if base is tuple or base in _LISTS:
        has_item_type = base is not tuple and arguments
        return {"list": shape_of(arguments[0], depth + 1) if has_item_type else "any"}
    is_model = isinstance(base, type) and issubclass(base, BaseModel)
    if base in _MAPS or is_typeddict(base) or dataclasses.is_dataclass(base) or is_model:
        return "dict"
    return "any"


def is_ephemeral(channel: object) -> bool:
    """Whether LangGraph clears it, or does not keep it across a pause."""
    return isinstance(channel, (EphemeralValue, AnyValue, UntrackedValue, Topic))


def has_own_reducer(channel: object) -> bool:
    """Whether updating it may run code that is neither LangGraph's nor Python's."""
    code = getattr(channel, "operator", None) or channel
    package = str(getattr(code, "__module__", "")).partition(".")[0]
    return package not in ("langgraph", "_operator")


def promised_by(function: Any) -> set[str]:
    """The required keys of the TypedDict that it says it returns, unless that is its state."""
    try:
        hints = inspect.get_annotations(getattr(function, "__func__", function))
    except NameError:  # From Python 3.14, an annotation is worked out when it is asked for.
        return set()
    hints = {
        name: function.__globals__.get(hint) if isinstance(hint, str) else hint
        for name, hint in hints.items()
    }
    returned: Any = hints.pop("return", None)
    if not is_typeddict(returned) or any(hint is returned for hint in hints.values()):
        return set()
    # Where annotations are kept as text, Python takes every key to be required.
    optional = {key for key, hint in returned.__annotations__.items() if "NotRequired" in str(hint)}
    return set(returned.__required_keys__) - optional
