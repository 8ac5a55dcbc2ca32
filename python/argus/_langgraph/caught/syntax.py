"""What each line of a function does, and what the function returns when nothing goes wrong."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from argus._langgraph.reads import called_name, text_of

# Where a value goes: a local name, a key (with a leading dot), or back to the caller.
Slot = str
RETURN = "return"
FILLERS = ("append", "extend", "add", "update", "insert")
_CONVERSIONS = {"str", "repr", "int", "float", "list", "dict", "set", "tuple", "type", "dumps"}
_CONVERSIONS |= {"format", "format_exc", "copy", "deepcopy", "len", "range", "zeros"}
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)


class Syntax:
    def __init__(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self.statements: dict[int, ast.stmt] = {}
        self.guards: list[ast.Try | ast.With | ast.AsyncWith] = []
        # What each slot is given outside the handlers, and the keys that are returned there.
        self.usual: dict[Slot, list[ast.expr]] = {}
        self.returned_keys: set[str] = set()
        self._read(function.body, is_usual=True)

    def _read(self, body: Iterable[ast.AST], is_usual: bool) -> None:
        for node in body:
            if isinstance(node, ast.stmt):
                # Inner statements come later, and take their own lines.
                self.statements.update(dict.fromkeys(lines_of([node]), node))
                if is_usual:
                    self._note_usual(node)
            if isinstance(node, (ast.Try, ast.With, ast.AsyncWith)) and catches(node):
                self.guards.append(node)
            if not isinstance(node, (ast.expr, *_SCOPES)):
                is_handler = isinstance(node, ast.ExceptHandler)
                self._read(ast.iter_child_nodes(node), is_usual and not is_handler)

    def _note_usual(self, statement: ast.stmt) -> None:
        for slot, value in stores(statement):
            self.usual.setdefault(slot, []).append(value)
            for key, part in (entries(value) or {}).items():
                self.usual.setdefault(f".{key}", []).append(part)
                if slot == RETURN and not is_literal(part):
                    self.returned_keys.add(key)

    def is_given_default(self, value: ast.expr) -> bool:
        """Whether it is a decorator's or a helper's own parameter for what to fall back on."""
        name = getattr(value, "id", "")
        return name not in self.usual and ("default" in name or "fallback" in name)

    def is_computed(self, slot: Slot) -> bool:
        return not all(map(is_literal, self.usual.get(slot, ())))


def catches(node: ast.Try | ast.With | ast.AsyncWith) -> bool:
    return bool(node.handlers if isinstance(node, ast.Try) else suppressed(node))


def suppressed(node: ast.With | ast.AsyncWith) -> list[ast.expr]:
    """The classes in `with suppress(...)`."""
    calls = (item.context_expr for item in node.items if isinstance(item.context_expr, ast.Call))
    return [kind for call in calls if called_name(call) == "suppress" for kind in call.args]


def lines_of(body: list[ast.stmt]) -> range:
    return range(body[0].lineno, (body[-1].end_lineno or 0) + 1)


def place_of(target: ast.expr) -> tuple[str, str | None] | None:
    """The local name that `target` is part of, and the key within it."""
    key = None
    while isinstance(target, (ast.Subscript, ast.Attribute)):
        key = target.attr if isinstance(target, ast.Attribute) else text_of(target.slice)
        target = target.value
    return (target.id, key) if isinstance(target, ast.Name) else None


def slot_of(target: ast.expr) -> Slot:
    name, key = place_of(target) or ("", None)
    return name if key is None else f".{key}"


def assignments(statement: ast.AST) -> list[tuple[ast.expr, ast.expr]]:
    """Each target that the statement gives a value, with that value."""
    if isinstance(statement, ast.Assign):
        return [(target, statement.value) for target in statement.targets]
    if isinstance(statement, ast.AnnAssign) and statement.value:
        return [(statement.target, statement.value)]
    if isinstance(statement, (ast.With, ast.AsyncWith)):
        return [(it.optional_vars, it.context_expr) for it in statement.items if it.optional_vars]
    return []


def addition(statement: ast.AST) -> tuple[ast.expr, ast.expr] | None:
    """The target that the statement adds to, and what it adds."""
    if isinstance(statement, ast.AugAssign):
        return statement.target, statement.value
    call = statement.value if isinstance(statement, ast.Expr) else None
    is_filling = isinstance(call, ast.Call) and called_name(call) in FILLERS and call.args
    if is_filling and isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
        return call.func.value, call.args[-1]
    return None


def stores(statement: ast.stmt) -> Iterator[tuple[Slot, ast.expr]]:
    if isinstance(statement, ast.Return) and statement.value:
        yield RETURN, statement.value
    for target, value in filter(None, [*assignments(statement), addition(statement)]):
        for part in target.elts if isinstance(target, ast.Tuple) else [target]:
            yield slot_of(part), value


def entries(value: ast.expr) -> dict[str, ast.expr] | None:
    """The parts of a dict, a tuple or a record, by key or position. None for anything else."""
    if isinstance(value, ast.Dict):
        keys = map(text_of, value.keys)
        return {key: part for key, part in zip(keys, value.values, strict=True) if key}
    if isinstance(value, ast.Tuple):
        return {str(position): part for position, part in enumerate(value.elts)}
    if not isinstance(value, ast.Call) or value.args or not _constructs(value):
        return None
    given = {keyword.arg: keyword.value for keyword in value.keywords if keyword.arg}
    if called_name(value) == "Command":
        return entries(given["update"]) if "update" in given else {}
    return given or None


def _constructs(call: ast.Call) -> bool:
    name = called_name(call) or ""
    return name[:1].isupper() or name in _CONVERSIONS


def does_work(value: ast.AST) -> bool:
    """Whether it calls anything that could fetch or compute a result."""
    return any(isinstance(node, ast.Call) and not _constructs(node) for node in ast.walk(value))


def is_literal(value: ast.expr, known: Iterable[str] = ()) -> bool:
    """Whether it is made of constants, and of the names in `known`."""
    if does_work(value):
        return False
    nodes = list(ast.walk(value))
    callees = {it for node in nodes if isinstance(node, ast.Call) for it in ast.walk(node.func)}
    names = (node.id for node in nodes if isinstance(node, ast.Name) and node not in callees)
    return all(name[:1].isupper() or name in known for name in names)


def is_made_up(value: ast.expr, exception: str | None) -> bool:
    """Whether a handler's value comes from no source of data. A sentence may quote variables."""
    if isinstance(value, ast.JoinedStr):
        return not does_work(value)
    if isinstance(value, ast.BinOp) and isinstance(value.op, ast.Mult):
        return is_made_up(value.left, exception)
    if isinstance(value, (ast.List, ast.Tuple)):
        return all(is_made_up(part, exception) for part in value.elts)
    if isinstance(value, ast.Dict):
        return all(is_made_up(part, exception) for part in value.values)
    if isinstance(value, ast.Call) and (called_name(value) or "")[:1].isupper():
        parts = [*value.args, *(keyword.value for keyword in value.keywords)]
        return all(is_made_up(part, exception) for part in parts)
    return is_literal(value, [exception or ""])
