"""Finds a function's syntax tree, and keeps what was learnt from it."""

from __future__ import annotations

import ast
import functools
import linecache
import types
import warnings
from collections.abc import Sequence
from typing import Any

from argus._langgraph import bytecode, effects, origin, shapes
from argus._langgraph.facts import Facts
from argus._langgraph.origin import Function
from argus._langgraph.reads import Definition, read

_MOST_KEPT = 4096
_MOST_DECORATOR_LINES = 50
_UNKNOWN = Facts(opaque=True, commands=True)
_known: dict[tuple[types.CodeType, str, type], Facts] = {}


def facts_of(target: object) -> Facts:
    """What a node or router does with the state, which is its first argument."""
    function = origin.function_of(target)
    if function is None:
        return _UNKNOWN
    own = _facts_of_one(function)
    layers = bytecode.layers_of(target)
    if len(layers) < 2:
        return own
    facts = Facts(discards=own.discards, promises=own.promises)
    facts.absorb(own)
    if function in layers:
        for inner in layers[layers.index(function) + 1 :]:
            facts.absorb(_facts_of_one(inner))
    # A decorator may check the state itself. One that never looks inside it says nothing.
    for seen in (bytecode.read(layer, {0: None}) for layer in layers[:-1]):
        if seen.uses or seen.tests:
            facts.absorb(Facts(uses=seen.uses, tests=seen.tests, mentions=seen.mentions))
    return facts


def _facts_of_one(function: Function) -> Facts:
    code = function.__code__
    key = code, code.co_filename, type(getattr(function, "__self__", None))
    if key not in _known:
        if len(_known) >= _MOST_KEPT:
            _known.clear()
        try:
            facts = read(function, definition_of)
            facts.actions = effects.effects_of(function, definition_of)
            facts.promises = shapes.promised_by(function)
            _known[key] = facts
        except RecursionError:
            _known[key] = _UNKNOWN
    return _known[key]


def joined(targets: Sequence[object]) -> Facts:
    if len(targets) == 1:
        return facts_of(targets[0])
    facts = Facts()
    for target in targets:
        facts.absorb(facts_of(target))
    return facts


def location_of(function: Function | None) -> str | None:
    """The `file:line` of its `def`, which decorators may stand above."""
    if function is None:
        return None
    code = function.__code__
    lines = linecache.getlines(code.co_filename, origin.globals_of(function))
    first = code.co_firstlineno
    if "".join(lines[first - 1 : first]).lstrip().startswith("@"):
        below = enumerate(lines[first : first + _MOST_DECORATOR_LINES], first + 1)
        first = next((n for n, line in below if f"def {code.co_name}" in line), first)
    return f"{code.co_filename}:{first}"


def definition_of(function: Function) -> Definition | None:
    return definition_at(function.__code__, origin.globals_of(function))


def definition_at(code: types.CodeType, namespace: dict[str, Any]) -> Definition | None:
    text = "".join(linecache.getlines(code.co_filename, namespace))
    candidates = _definitions(text).get((code.co_firstlineno, code.co_name), [])
    if len(candidates) > 1:  # Lambdas that share a line.
        candidates = [found for found in candidates if _words(found) == _words_in(code)]
    return candidates[0] if candidates else None


@functools.lru_cache(maxsize=16)
def _definitions(text: str) -> dict[tuple[int, str], list[Definition]]:
    found: dict[tuple[int, str], list[Definition]] = {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python has already warned about this file.
            tree = ast.parse(text)
    except (SyntaxError, ValueError):
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            found.setdefault((node.lineno, "<lambda>"), []).append(node)
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first = min(part.lineno for part in [node, *node.decorator_list])
            found.setdefault((first, node.name), []).append(node)
    return found


def _words(definition: Definition) -> set[str]:
    constants = (node.value for node in ast.walk(definition) if isinstance(node, ast.Constant))
    return {value for value in constants if isinstance(value, str)}


def _words_in(code: types.CodeType) -> set[str]:
    flat = (c for item in code.co_consts for c in (item if isinstance(item, tuple) else [item]))
    return {value for value in flat if isinstance(value, str)}
