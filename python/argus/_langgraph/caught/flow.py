"""Follows what a caught exception leaves behind, through the statements of one call that then run.

A fallback is a value that the handler makes up, or a default that the failed statement was to
replace. It is passed on to whatever is computed from it. It is dropped once the code tests it, or
gets a real value from a retry or another source.
"""

from __future__ import annotations

import ast
import re
from dataclasses import dataclass
from types import CodeType

from argus._langgraph.caught import syntax
from argus._langgraph.caught.catches import Catches, Cause, Kind, Mark, Marks
from argus._langgraph.caught.syntax import RETURN, Slot, Syntax
from argus._langgraph.effects import dotted_name
from argus._langgraph.reads import called_name, text_of

# A handler that names one of these asks whether something is there, and a default is its answer.
_ABSENCE = re.compile(
    r"(Key|Index|Lookup|Value|Attribute|Import|ZeroDivision)Error$|InvalidOperation$"
    r"|.*(NotFound|DoesNotExist|Miss$|Empty)|No[A-Z]|GraphInterrupt$"
)
# A function that was called by another name, as a decorator's wrapper is.
UNNAMED = ""
_BROAD = {"Exception", "BaseException"}
_REPORTS = re.compile(r"print|debug|info|warn|error|exception|critical|log|sleep|rollback|close")
# False in one of these is the very news that the call failed.
_HAS_WORKED = re.compile(r"(^|[._])(ok|up|alive|reachable|healthy|online|available|success)$")
_REQUESTS = {"get", "post", "put", "patch", "delete", "request", "send"}


@dataclass(slots=True)
class _Handling:
    cause: Cause
    lines: range
    variable: str | None


class Flow:
    def __init__(self, source: Syntax, code: CodeType, line: int, catches: Catches) -> None:
        self.source = source
        self.code = code
        self.catches = catches
        self._file = code.co_filename
        self._names: dict[str, Marks] = {}
        # The statement under way, which has its effect when the next one starts.
        self._running = source.statements.get(line)
        # What the calls in that statement have returned, by the names of their functions.
        self._returned: dict[str, Marks] = {}
        self._raised: tuple[Cause, ast.stmt] | None = None
        self._handling: _Handling | None = None
        self._failed: dict[ast.stmt, Cause] = {}
        # The failure that kept a `return` from running.
        self._owes_return: Cause | None = None
        self._result: Marks = {}

    def raised(self, name: str, line: int, is_pause: bool) -> None:
        if statement := self.source.statements.get(line):
            self._raised = Cause(name, f"{self._file}:{line}", is_pause), statement
        self._running = None
        self._returned = {}
        self._result = {}

    def received(self, function: str, marks: Marks) -> None:
        """A function that the running statement called has returned a marked value."""
        is_named = function in map(called_name, self._calls())
        self._returned[function if is_named else UNNAMED] = marks

    def _calls(self) -> list[ast.Call]:
        return [it for it in ast.walk(self._running or ast.Pass()) if isinstance(it, ast.Call)]

    def answered(self, status: int, line: int) -> None:
        """A request that the running statement made has its response."""
        for name in _REQUESTS.intersection(map(called_name, self._calls())):
            self._returned.pop(name, None)
            if has_failed(status):
                self.catches.add(cause := Cause(f"HTTP {status}", f"{self._file}:{line}"))
                self._returned[name] = {None: Mark(cause, "derived")}

    def reached(self, line: int) -> None:
        statement = self.source.statements.get(line)
        if statement is self._running:
            return
        self._finish_statement()
        if self._handling and line not in self._handling.lines:
            self._handling = None
        if self._raised:
            self._find_handler(line, *self._raised)
        self._running = None if self._raised else statement

    def returned(self) -> Marks:
        if self._raised:  # It was suppressed, and nothing follows the block.
            self._find_handler(0, *self._raised)
        self._finish_statement()
        if not self._result and self._owes_return and self.source.is_computed(RETURN):
            return {None: Mark(self._owes_return, "made_up")}
        return self._result

    def _find_handler(self, line: int, cause: Cause, failed: ast.stmt) -> None:
        for guard in reversed(self.source.guards):
            if failed.lineno not in syntax.lines_of(guard.body):
                continue
            if not isinstance(guard, ast.Try):
                if line not in syntax.lines_of([guard]):
                    return self._caught(cause, failed, guard.body, syntax.suppressed(guard))
                continue
            for handler in guard.handlers:
                if line in (lines := syntax.lines_of(handler.body)):
                    self._handling = _Handling(cause, lines, handler.name)
                    rest = [*guard.body, *guard.orelse]
                    return self._caught(cause, failed, rest, [handler.type] if handler.type else [])

    def _caught(
        self, cause: Cause, failed: ast.stmt, block: list[ast.stmt], classes: list[ast.expr]
    ) -> None:
        self._raised = None
        named = {getattr(node, "id", "") for kind in classes for node in ast.walk(kind)}
        is_named = bool(named) and not named & _BROAD
        cause.is_expected = is_named and bool(_ABSENCE.match(cause.name))
        cause.attempt = _attempt(failed)
        self.catches.add(cause)
        self._failed[failed] = cause
        for statement in (node for part in block for node in ast.walk(part)):
            if isinstance(statement, ast.stmt) and statement.lineno >= failed.lineno:
                self._skipped(statement, cause)

    def _skipped(self, statement: ast.stmt, cause: Cause) -> None:
        """Mark what a statement would have set, had the exception let it run."""
        if isinstance(statement, ast.Return):
            self._owes_return = cause
        if added := syntax.addition(statement):
            has_defaults = any(
                map(syntax.entries, self.source.usual.get(syntax.slot_of(added[0]), ()))
            )
            is_update = isinstance(statement, ast.Expr) and ".update " in _attempt(statement)
            is_computed = is_update and has_defaults and syntax.does_work(added[1])
            left: Kind = "made_up" if is_computed else "unfilled"
            self._store(added[0], {None: Mark(cause, left)}, is_added=True)
        for target, value in syntax.assignments(statement):
            for part in target.elts if isinstance(target, ast.Tuple) else [target]:
                given = self.source.usual.get(syntax.slot_of(part), ())
                earlier = [it for it in given if it.lineno < statement.lineno]
                kind: Kind = "flag" if syntax.is_literal(value) else "made_up"
                # What was there before may be real data, which the statement was only to improve.
                if not earlier or not syntax.is_literal(earlier[-1]):
                    kind = "flag" if kind == "flag" else "unfilled"
                self._store(part, {None: Mark(cause, kind)})

    def _finish_statement(self) -> None:
        statement, self._running = self._running, None
        if statement is None:
            return
        if retried := self._failed.pop(statement, None):
            retried.attempt = ""
        header = [it for it in ast.iter_child_nodes(statement) if isinstance(it, ast.expr)]
        for node in [statement, *(inner for part in header for inner in ast.walk(part))]:
            if test := getattr(node, "test", None) or getattr(node, "subject", None):
                self._tested(test)
        for target, value in syntax.assignments(statement):
            self._store(target, self._marks_for(syntax.slot_of(target), value))
        if added := syntax.addition(statement):
            marks = self._marks_for(syntax.slot_of(added[0]), added[1])
            is_merged = isinstance(added[1], ast.Dict) and "update" in _attempt(statement)
            self._store(added[0], marks if is_merged else _as_whole(marks), is_added=True)
        elif isinstance(statement, (ast.For, ast.AsyncFor)):
            self._store(statement.target, _as_whole(self._marks_in(statement.iter)))
        elif isinstance(statement, ast.Return):
            self._return(statement.value or ast.Constant(None))
        elif isinstance(statement, ast.Expr) and self._handling and _is_remedy(statement):
            self._handling.cause.attempt = ""
        self._returned = {}

    def _tested(self, test: ast.expr) -> None:
        if self._handling and self._handling.variable in _names_in(test):
            return
        for mark in self._marks_in(test, is_test=True).values():
            mark.cause.is_dealt_with = True

    def _return(self, value: ast.expr) -> None:
        cause = self._handling.cause if self._handling else self._owes_return
        self._owes_return = None
        self._result = self._marks_for(RETURN, value, cause)
        if cause and any(keyword.arg == "goto" for keyword in getattr(value, "keywords", ())):
            cause.is_dealt_with = True
        elif cause and not syntax.does_work(value):
            missing = self.source.returned_keys - (syntax.entries(value) or {}).keys()
            self._result = {key: Mark(cause, "unfilled") for key in missing} | self._result
        if cause and not self._result and syntax.does_work(value):
            cause.is_dealt_with = True

    def _store(self, target: ast.expr, marks: Marks, is_added: bool = False) -> None:
        if isinstance(target, ast.Tuple):
            for position, part in enumerate(target.elts):
                self._store(part, _part_of(marks, str(position)))
        elif place := syntax.place_of(target):
            name, key = place
            held = dict(self._names.get(name, {}))
            if key is not None:
                held = {k: mark for k, mark in held.items() if is_added or k != key}
                held |= _under(key, marks)
            else:
                held = held | marks if is_added or not isinstance(target, ast.Name) else marks
            self._names[name] = held

    def _marks_for(self, slot: Slot, value: ast.expr, cause: Cause | None = None) -> Marks:
        """The marks of a value on its way to `slot`, which a handler may have made up."""
        handling = self._handling
        cause = cause or (handling.cause if handling else None)
        if cause is None:
            return self._marks_in(value)
        usual = self.source.usual.get(slot, [])
        parts = syntax.entries(value)
        if parts and (not usual or any(syntax.entries(it) is not None for it in usual)):
            marks = self._marks_in(value)
            for key, part in parts.items():
                marks |= _under(key, self._marks_for(f".{key}", part, cause))
            return marks
        variable = handling.variable if handling else None
        if not (syntax.is_made_up(value, variable) or self.source.is_given_default(value)):
            return {} if handling and syntax.does_work(value) else self._marks_in(value)
        if getattr(value, "value", None) is False and _HAS_WORKED.search(slot):
            return {None: Mark(cause, "flag")}
        if self.source.is_computed(slot):
            is_text = variable in _names_in(value) or "format_exc" in ast.dump(value)
            return {None: Mark(cause, "text" if is_text else "made_up")}
        choices = set(map(ast.dump, usual))
        if ast.dump(value) not in choices:
            return {None: Mark(cause, "flag")}
        # One of several usual answers cannot be told from a real one.
        return {None: Mark(cause, "made_up")} if len(choices) > 1 else {}

    def _marks_in(self, value: ast.AST, is_test: bool = False) -> Marks:
        if isinstance(value, ast.Name):
            held = self._names.get(value.id, {})
            return {key: mark for key, mark in held.items() if not mark.cause.is_dealt_with}
        if isinstance(value, ast.Await):
            return self._marks_in(value.value)
        if isinstance(value, ast.Call) and (name := called_name(value)) in self._returned:
            return self._returned[name or ""]
        if isinstance(value, ast.expr) and (parts := syntax.entries(value)) is not None:
            marks: Marks = {}
            if isinstance(value, ast.Dict):
                for key, part in zip(value.keys, value.values, strict=True):
                    marks |= self._marks_in(part) if key is None else {}
            for name, part in parts.items():
                marks.pop(name, None)
                marks |= _under(name, self._marks_in(part))
            return marks
        if found := _look_up(value):
            return _part_of(self._marks_in(found[0]), found[1], is_test)
        if isinstance(value, ast.Call) and UNNAMED in self._returned:
            return self._returned[UNNAMED]
        mark = _as_whole(*(self._marks_in(part, is_test) for part in ast.iter_child_nodes(value)))
        is_kept = is_test or isinstance(value, (ast.BoolOp, ast.List, ast.keyword))
        return mark if is_kept else _derived(mark, syntax.does_work(value))


def has_failed(status: int) -> bool:
    """Other statuses, such as 404, are answers."""
    return status >= 500 or status in (401, 403, 408, 429)


def _look_up(value: ast.AST) -> tuple[ast.expr, str | None] | None:
    """The container and the key of `a[key]`, `a.key` or `a.get(key)`."""
    if isinstance(value, ast.Subscript):
        return value.value, text_of(value.slice)
    if isinstance(value, ast.Attribute):
        return value.value, value.attr
    is_get = isinstance(value, ast.Call) and called_name(value) == "get" and value.args
    if is_get and isinstance(value, ast.Call) and isinstance(value.func, ast.Attribute):
        return value.func.value, text_of(value.args[0])
    return None


def _part_of(marks: Marks, key: str | None, is_test: bool = False) -> Marks:
    if key is not None and key in marks:
        return {None: marks[key]}
    whole: Marks = {None: marks[None]} if None in marks else {}
    return whole if is_test else _derived(whole, is_worked_on=False)


def _as_whole(*parts: Marks) -> Marks:
    """The most telling of the marks, for the value that holds them."""
    marks = (mark for part in parts for mark in part.values())
    ranked = sorted(marks, key=lambda mark: mark.kind in ("unfilled", "flag"))
    return {None: ranked[0]} if ranked else {}


def _under(key: str, marks: Marks) -> Marks:
    """The marks of a value, for the container that has it under `key`."""
    return {key: whole[None]} if (whole := _as_whole(marks)) else {}


def _derived(marks: Marks, is_worked_on: bool) -> Marks:
    mark = marks.get(None)
    if mark is None or mark.kind == "unfilled":
        return {}
    is_kept = mark.kind == "flag" or (mark.kind == "text" and not is_worked_on)
    return {None: mark if is_kept else mark.as_kind("derived")}


def _names_in(value: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(value) if isinstance(node, ast.Name)}


def _attempt(statement: ast.stmt) -> str:
    """The words of the statement's outermost call: its name, and the first word of its text."""
    calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
    call = next((it for it in calls if called_name(it) != "raise_for_status"), None)
    if call is None:
        return ""
    first = text_of(call.args[0]) if call.args else None
    word = re.search(r"[A-Za-z]+", first or "")
    return f"{dotted_name(call.func)} {word[0] if word else ''}"[:120]


def _is_remedy(statement: ast.Expr) -> bool:
    calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
    call = next(calls, None)
    return call is not None and not _REPORTS.search(ast.unparse(call.func))
