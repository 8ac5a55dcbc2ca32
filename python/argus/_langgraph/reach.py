"""Looks through the user's code that a function can lead to, without running any of it."""

from __future__ import annotations

import ast
import functools
import sys
import types
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import Runnable

from argus import _failures
from argus._langgraph import bytecode, origin, source

_MOST_FUNCTIONS = 200
_MOST_WRAPPERS = 8
_CACHED = type(functools.cache(len))
# An installed package is the user's own if it defines a node or a tool.
_own_packages: set[str] = set()
_is_own: dict[object, bool] = {}


@dataclass(frozen=True, slots=True)
class Reach:
    # The outermost of the user's functions, which a decorator's wrapper may be.
    entry: types.CodeType
    # Whether any of the code has an exception handler.
    catches: bool
    # The other packages that it uses.
    libraries: frozenset[str]


_known: weakref.WeakKeyDictionary[object, Reach] = weakref.WeakKeyDictionary()


def is_own(namespace: Mapping[str, Any]) -> bool:
    """Whether the module with these globals is the user's."""
    try:
        return _is_own[namespace["__name__"]]
    except (KeyError, TypeError):
        is_library = _failures.is_framework(namespace) or (
            _failures.is_installed(namespace)
            and _failures.package_of(namespace) not in _own_packages
        )
        _is_own[str(namespace.get("__name__"))] = not is_library
        return not is_library


def reach_of(target: object) -> Reach | None:
    """None if `target` holds no function of the user's."""
    if (function := origin.function_of(target)) is None:
        return None
    outermost = origin.outermost_function_of(target)
    key = getattr(outermost, "__func__", outermost)
    if key not in _known:
        if (package := _failures.package_of(origin.globals_of(function))) not in _own_packages:
            _own_packages.add(package)
            _is_own.clear()
        layers = [it for it in bytecode.layers_of(target) if is_own(origin.globals_of(it))]
        _known[key] = _explore(layers or [function])
    return _known[key]


def _explore(layers: list[origin.Function]) -> Reach:
    pending = list(layers)
    seen: set[object] = set()
    catches = False
    libraries = set()
    while pending and len(seen) < _MOST_FUNCTIONS:
        function = pending.pop()
        if (plain := getattr(function, "__func__", function)) in seen:
            continue
        seen.add(plain)
        catches |= _has_handler(source.definition_of(function))
        names = set(_names_in(function.__code__))
        libraries |= names  # It may import one by name.
        for thing in _things_named(function, names):
            libraries.add(_package_of(thing))
            pending += (it for it in _functions_in(thing) if is_own(origin.globals_of(it)))
    return Reach(layers[0].__code__, catches or bool(pending), frozenset(libraries))


@functools.lru_cache(maxsize=1024)
def _has_handler(definition: ast.AST | None) -> bool:
    return definition is not None and any(
        isinstance(node, ast.ExceptHandler)
        or "suppress" in (getattr(node, "id", None), getattr(node, "attr", None))
        for node in ast.walk(definition)
    )


def has_names(code: types.CodeType) -> bool:
    """Whether it names any global or attribute. If not, it can lead to no other code."""
    return any(_names_in(code))


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from _names_in(inner)


def _things_named(function: origin.Function, names: set[str]) -> Iterator[object]:
    """The globals and closed-over values that it names, and their attributes that it names."""
    namespace = origin.globals_of(function)
    things = [namespace[name] for name in names if name in namespace]
    things += bytecode.closure_of(function).values()
    things += [function.__self__] if isinstance(function, types.MethodType) else []
    for _ in range(3):
        yield from things
        things = [part for thing in things for part in _parts_of(thing, names)][:_MOST_FUNCTIONS]


def _functions_in(thing: Any) -> Iterator[origin.Function]:
    """What a call of it runs. Even `isinstance` would make a lazy object load itself."""
    for _ in range(_MOST_WRAPPERS):
        kind = type(thing)
        if kind is types.FunctionType:
            yield thing
            thing = vars(thing).get("__wrapped__")
        elif kind is types.MethodType and type(thing.__func__) is types.FunctionType:
            yield thing
            inner = vars(thing.__func__).get("__wrapped__")
            thing = types.MethodType(inner, thing.__self__) if callable(inner) else None
        elif kind is functools.partial:
            thing = thing.func
        elif type.__subclasscheck__(Runnable, kind):
            inside = (_static(thing, name) for name in ("func", "afunc", "coroutine", "bound"))
            thing = next((it for it in inside if it is not None), None)
        elif not callable(thing) or issubclass(kind, type):
            return
        elif type(call := _static(kind, "__call__")) is types.FunctionType:
            thing = types.MethodType(call, thing)
        else:
            thing = vars(thing).get("__wrapped__") if kind is _CACHED else None


def _static(thing: Any, name: str) -> Any:
    """An attribute as it is stored. `inspect.getattr_static` runs a metaclass's methods."""
    is_class = issubclass(type(thing), type)
    classes = type.__dict__["__mro__"].__get__(thing if is_class else type(thing))
    spaces = [type.__dict__["__dict__"].__get__(it) for it in classes]
    own: Any = next((space["__dict__"] for space in spaces if "__dict__" in space), None)
    is_plain = type(own) is types.GetSetDescriptorType or type(own) is types.MemberDescriptorType
    if is_plain and not is_class and type(attributes := own.__get__(thing)) is dict:
        spaces.insert(0, attributes)
    return next((space[name] for space in spaces if name in space), None)


def _parts_of(thing: Any, names: set[str]) -> Iterator[object]:
    kind = type(thing)
    if (kind is list or kind is tuple or kind is dict) and len(thing) <= _MOST_FUNCTIONS:
        yield from filter(callable, list(thing.values() if kind is dict else thing))
    elif kind is types.ModuleType:
        if is_own(vars(thing)):
            yield from (vars(thing)[name] for name in names if name in vars(thing))
    elif _is_of_own_class(thing):
        for part in (_static(thing, name) for name in names):
            if type(part) is staticmethod or type(part) is classmethod:
                yield part.__func__
            elif type(part) is types.FunctionType:
                yield types.MethodType(part, thing)
            elif part is not None:
                yield part


def _module_of(thing: Any) -> str:
    kind = type(thing)
    if kind is types.ModuleType:
        name = vars(thing).get("__name__")
    elif kind is types.FunctionType:
        name = thing.__module__
    else:
        name = _static(thing if issubclass(kind, type) else kind, "__module__")
    return name if type(name) is str else "builtins"


def _package_of(thing: object) -> str:
    return _module_of(thing).partition(".")[0]


def _is_of_own_class(thing: object) -> bool:
    if type(thing) is types.FunctionType:
        return False
    module = sys.modules.get(_module_of(thing))
    return module is None or (type(module) is types.ModuleType and is_own(vars(module)))
