"""Finds the calls that a function is sure to make, and that may not be safe to repeat."""

from __future__ import annotations

import ast
import inspect
import re
import types
from collections.abc import Iterator

from argus._failures import is_installed
from argus._langgraph import origin
from argus._langgraph.origin import Function
from argus._langgraph.reads import Definition, Finder, called_name, text_of

_DEEPEST_HELPER = 2
_ASKS = re.compile(
    r"search|query|lookup|graphql|rpc|chat|complet|generat|embed|predict|score|classif|translat"
    r"|token|auth|quote|pric|estimat|preview|check|valid|verif|^[\w.]+post[\w.]*$",
    re.I,
)
_MAKES_REPEATS_SAFE = re.compile(r"idempoten|dedup|\bkey=|on conflict|or ignore|or replace", re.I)


def effects_of(function: Function, find: Finder) -> list[dict[str, object]]:
    """As `argus_core::Action`."""
    if (tree := find(function)) is None:
        return []
    pauses = [call.lineno for call in _calls_in(tree) if called_name(call) == "interrupt"]
    pause = pauses[0] if len(pauses) == 1 else None
    return [
        {
            "name": name,
            "adds_outside": adds_outside,
            "is_before_pause": bool(pauses) and (call.end_lineno or 0) < min(pauses),
        }
        for call, name, adds_outside in _actions(function, tree, find, pause, 0)
    ]


def dotted_name(callee: ast.expr) -> str:
    """Its source without arguments, keys or literals, any of which may be a secret."""
    if isinstance(callee, ast.Attribute):
        return f"{dotted_name(callee.value)}.{callee.attr}"
    if isinstance(callee, ast.Call):
        return f"{dotted_name(callee.func)}()"
    if isinstance(callee, ast.Subscript):
        return f"{dotted_name(callee.value)}[...]"
    return callee.id if isinstance(callee, ast.Name) else "(...)"


def _calls_in(tree: ast.AST) -> Iterator[ast.Call]:
    return (node for node in ast.walk(tree) if isinstance(node, ast.Call))


def _actions(
    function: Function, tree: Definition, find: Finder, pause: int | None, depth: int
) -> Iterator[tuple[ast.Call, str, bool]]:
    """Each call, its name, and whether it is seen to add to something outside the function."""
    if isinstance(tree, ast.Lambda):
        return
    code = function.__code__
    own_names = {*code.co_varnames, *code.co_cellvars}
    state = {argument.arg for argument in tree.args.args[:1]} if depth == 0 else set()
    for call in _certain_calls(tree.body, state, pause):
        receiver = call.func.value if isinstance(call.func, ast.Attribute) else None
        name = called_name(call) or ""
        if _MAKES_REPEATS_SAFE.search(ast.unparse(call)):
            continue
        if name in ("invoke", "ainvoke") and isinstance(receiver, ast.Name):
            yield call, receiver.id, False
        elif receiver is not None:
            is_outer = isinstance(receiver, ast.Name) and receiver.id not in own_names
            if name in ("append", "extend"):
                yield from [(call, dotted_name(call.func), True)] if is_outer else ()
            elif is_outer and (method := _method_of(function, receiver, name)):
                yield from _through(method, call, find, depth)
            else:
                yield call, dotted_name(call.func), _adds_a_record(call)
        elif name in own_names or name not in origin.globals_of(function):
            continue
        # Anything else, such as a `@task`, may well remember its result.
        elif type(found := origin.globals_of(function)[name]) is types.FunctionType:
            yield from _through(found, call, find, depth)


def _adds_a_record(call: ast.Call) -> bool:
    """An SQL insert, or a POST to anything that does not only answer a question."""
    if called_name(call) == "post" and call.args:
        return not _ASKS.search(ast.unparse(call.func) + ast.unparse(call.args[0]))
    first = (text_of(call.args[0]) if call.args else None) or ""
    return first.lstrip().lower().startswith("insert ")


def _reads_reply(value: ast.AST | None) -> bool:
    return isinstance(value, ast.Call) and called_name(value) in ("json", "raise_for_status")


def _method_of(function: Function, receiver: ast.expr, name: str) -> Function | None:
    """A method of one of the user's own module-level objects."""
    owner = origin.globals_of(function).get(getattr(receiver, "id", ""))
    method = inspect.getattr_static(owner, name, None)
    is_users = type(method) is types.FunctionType and not is_installed(method.__globals__)
    return method if is_users else None


def _through(
    called: Function, call: ast.Call, find: Finder, depth: int
) -> Iterator[tuple[ast.Call, str, bool]]:
    helper = origin.function_of(called)
    inside = find(helper) if helper and depth < _DEEPEST_HELPER else None
    if helper and inside and not _checks_first(inside):
        inner = _actions(helper, inside, find, None, depth + 1)
        yield call, dotted_name(call.func), any(adds for _, _, adds in inner)


def _certain_calls(body: list[ast.stmt], state: set[str], pause: int | None) -> Iterator[ast.Call]:
    """The calls that are a whole statement, and lie on every path to the end or to the `pause`."""
    for statement in body:
        value = getattr(statement, "value", None)
        while isinstance(value, (ast.Await, ast.Attribute, ast.Subscript)) or _reads_reply(value):
            value = value.func if isinstance(value, ast.Call) else getattr(value, "value", None)
        if isinstance(value, ast.Call):
            yield value
        elif isinstance(statement, ast.If):
            # The state is the same after a pause. Anything else may say that the job is done.
            names = {node.id for node in ast.walk(statement.test) if isinstance(node, ast.Name)}
            if not names <= state and any(isinstance(it, ast.Return) for it in statement.body):
                return
            for branch in (statement.body, statement.orelse) if pause and names <= state else ():
                if branch and branch[0].lineno <= (pause or 0) <= (branch[-1].end_lineno or 0):
                    yield from _certain_calls(branch, state, pause)
        elif isinstance(statement, (ast.Try, ast.With, ast.AsyncWith, ast.For, ast.While)):
            yield from _certain_calls(statement.body, state, pause)


def _checks_first(helper: ast.AST) -> bool:
    """Whether it may look for an earlier result, or keep its own under a key."""
    return bool(_MAKES_REPEATS_SAFE.search(ast.unparse(helper))) or any(
        isinstance(node, (ast.If, ast.IfExp))
        or (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store))
        or getattr(node, "attr", None) in ("setdefault", "add")
        for node in ast.walk(helper)
    )
