"""Works out from a function's source which keys it may return, and which words it looks for."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping

from argus._langgraph.facts import Facts

LONGEST_MENTION = 40
_EXPECTED = {"KeyError", "IndexError", "StopIteration", "FileNotFoundError", "ZeroDivisionError"}


def read(tree: ast.AST, parents: Mapping[ast.AST, ast.AST], facts: Facts, is_node: bool) -> None:
    """`is_node` is false for a helper that sees only a part of the state."""
    for node, parent in parents.items():
        if isinstance(node, ast.Attribute):
            facts.mentions.add(node.attr)
        elif isinstance(node, ast.Name) and getattr(parent, "func", None) is node:
            facts.mentions.add(node.id)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            is_written = isinstance(parent, (ast.Dict, ast.JoinedStr))
            if len(node.value) <= LONGEST_MENTION and not is_written:
                facts.mentions.add(node.value)
    if not is_node:
        return
    facts.commands |= "Command" in facts.mentions
    values: dict[str, list[ast.AST | None]] = {}
    for key, value in _entries(parents):
        values.setdefault(key, []).append(value)
    facts.writes |= values.keys()
    facts.resets |= {key for key, written in values.items() if all(map(_is_empty, written))}

    assigned = {n.id for n in parents if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    returns = isinstance(tree, ast.Lambda) or any(
        isinstance(node, ast.Return) and node.value is not None for node in parents
    )
    computed = assigned - facts.writes if returns else assigned | values.keys()
    facts.discards = computed - facts.uses.keys() - facts.tests
    for handler in (node for node in parents if isinstance(node, ast.ExceptHandler)):
        facts.fallbacks |= _hollow_in(handler, values)


def _hollow_in(handler: ast.ExceptHandler, values: Mapping[str, list[ast.AST | None]]) -> set[str]:
    """The keys that get an empty or zero literal in an exception handler."""
    inside = set(ast.walk(handler))
    # These mean that something is absent, for which nothing is the right answer.
    caught = {getattr(node, "id", "") for node in ast.walk(handler.type or handler)}
    if any(isinstance(node, ast.Raise) for node in inside) or caught & _EXPECTED:
        return set()
    hollow = {node for node in inside if _is_empty(node) or getattr(node, "value", 1) == 0}
    zeroed = {
        getattr(node.targets[0], "id", None)
        for node in inside
        if isinstance(node, ast.Assign) and node.value in hollow
    }
    return {
        key
        for key, written in values.items()
        if any(value in hollow or getattr(value, "id", "") in zeroed for value in written)
    }


def _entries(parents: Mapping[ast.AST, ast.AST]) -> Iterator[tuple[str, ast.AST | None]]:
    """The keys of whatever could become the update, with their values."""
    for node, parent in parents.items():
        is_update = not isinstance(parent, (ast.Dict, ast.List, ast.Call, ast.keyword)) or (
            getattr(parent, "arg", None) == "update"
        )
        pairs: list[tuple[object, ast.AST | None]] = []
        if isinstance(node, ast.Dict) and is_update:
            pairs = [
                (getattr(k, "value", None), v) for k, v in zip(node.keys, node.values, strict=True)
            ]
        elif isinstance(node, ast.Call) and (
            getattr(node.func, "id", None) == "dict" or isinstance(parent, ast.Return)
        ):
            pairs = [(keyword.arg, keyword.value) for keyword in node.keywords]
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            pairs = [(getattr(node.slice, "value", None), getattr(parent, "value", None))]
        yield from ((key, value) for key, value in pairs if isinstance(key, str))


def _is_empty(node: ast.AST | None) -> bool:
    if isinstance(node, ast.Constant):
        return node.value is None or node.value == ""
    return getattr(node, "elts", None) == [] or getattr(node, "keys", None) == []
