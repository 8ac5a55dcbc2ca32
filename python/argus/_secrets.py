"""Finds the texts in objects that are not recorded, so that secrets among them can be redacted.

An exception's text may quote a client's key or a `SecretStr`, though no recorded field holds it.
"""

import types
from collections.abc import Iterable
from typing import Any

_DEEPEST = 4
_MOST_PARTS = 100
_MOST_VISITS = 5000
_CODE = (type, types.ModuleType, types.FunctionType, types.MethodType)


def texts_in(objects: Iterable[object]) -> list[object]:
    """The objects as nested dicts and lists of text. None of their code is called."""
    seen: set[int] = set()

    def reduce(value: Any, depth: int) -> object:
        kind = type(value)
        if kind in (str, int):
            return value
        if depth > _DEEPEST or id(value) in seen or len(seen) > _MOST_VISITS:
            return None
        seen.add(id(value))
        if kind in (list, tuple):
            return kind(reduce(item, depth + 1) for item in value[:_MOST_PARTS])
        parts = dict.copy(value) if issubclass(kind, dict) else attributes(value)
        if "_secret_value" in parts:  # pydantic's mark of a secret, whatever its key.
            return {"password": reduce(parts["_secret_value"], depth)}
        named = [(key, part) for key, part in parts.items() if type(key) is str][:_MOST_PARTS]
        return {key.lstrip("_"): reduce(part, depth + 1) for key, part in named}

    return [reduce(value, 0) for value in objects]


def module_variables(module: object) -> dict[str, Any]:
    """A module's globals. Asking a lazy module for them would load it."""
    if not issubclass(type(module), types.ModuleType):
        return {}
    found: dict[str, Any] = vars(types.ModuleType)["__dict__"].__get__(module)
    return found


def attributes(value: object) -> dict[str, Any]:
    """An object's own attributes. None of its code is called."""
    found: dict[str, Any] = {}
    if issubclass(type(value), _CODE):
        return found
    for name in ("__dict__", "__pydantic_extra__"):
        slot = next((vars(c)[name] for c in type(value).__mro__ if name in vars(c)), None)
        if isinstance(slot, (types.GetSetDescriptorType, types.MemberDescriptorType)):
            try:
                found.update(slot.__get__(value) or {})
            except (AttributeError, TypeError):
                continue
    return found
