"""Works out what a function does with the state where its source cannot tell.

A function that was typed at a prompt has no source, and a decorator's source does not say what it
wraps. Bytecode differs between releases of Python, so this reads only what they share: the order of
loads, and whether an expression ends in a conditional jump. The result is always opaque.
"""

from __future__ import annotations

import dis
import functools
import inspect
import types
from collections.abc import Iterator, Mapping
from typing import Any

from argus import _failures
from argus._langgraph import origin
from argus._langgraph.facts import Facts
from argus._langgraph.origin import Function
from argus._langgraph.writes import LONGEST_MENTION

_DEEPEST_HELPER = 3
_MOST_LAYERS = 12
# Stands for the whole state, among the names of fields.
_STATE = "<state>"
# What an argument holds, by position or by name: some fields' data, or None for the state.
Given = Mapping[int | str, frozenset[str] | None]
Token = tuple[str, Any]

# The start of an instruction's name, and what it is here. The first that fits counts.
_KINDS = {
    **dict.fromkeys(("LOAD_FAST_AND_CLEAR", "LOAD_CLOSURE"), "other"),
    **dict.fromkeys(("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL", "LOAD_NAME"), "name"),
    **dict.fromkeys(("LOAD_ATTR", "LOAD_METHOD"), "attribute"),
    **dict.fromkeys(("LOAD_CONST", "LOAD_SMALL_INT", "RETURN_CONST"), "constant"),
    **dict.fromkeys(("STORE_FAST", "STORE_DEREF"), "store"),
    **dict.fromkeys(("POP_JUMP", "JUMP_IF", "MATCH_"), "condition"),
    **dict.fromkeys(("RETURN_VALUE", "YIELD_VALUE", "POP_TOP", "STORE_"), "end"),
    **dict.fromkeys(("BINARY_SUBSCR", "BINARY_OP"), "operator"),
    "CONTAINS_OP": "contains",
}
_PADDING = ("PUSH_NULL", "EXTENDED_ARG", "NOP", "RESUME", "TO_BOOL", "NOT_TAKEN")


@functools.lru_cache(maxsize=1024)
def _tokens(code: types.CodeType) -> list[Token]:
    """The instructions, with each comprehension and inner function in the place that defines it."""
    tokens: list[Token] = []
    for instruction in dis.get_instructions(code):
        name = instruction.opname
        value = instruction.argval
        kind = next((kind for start, kind in _KINDS.items() if name.startswith(start)), "other")
        if isinstance(value, types.CodeType):
            tokens += _tokens(value)
        elif kind in ("name", "store") and isinstance(value, tuple):  # Two instructions in one.
            tokens += [(kind, value[0]), ("name" if "_LOAD_" in name else kind, value[1])]
        elif name not in _PADDING:
            tokens.append((kind, value))
    return tokens


def _parameters(function: Function) -> list[str]:
    """Those that take arguments by position. `*args` stands for its first."""
    code = function.__code__
    names = list(code.co_varnames[: code.co_argcount])
    if code.co_flags & inspect.CO_VARARGS:
        names.append(code.co_varnames[code.co_argcount + code.co_kwonlyargcount])
    return names[isinstance(function, types.MethodType) :]


def closure_of(function: Function) -> dict[str, object]:
    found = {}
    cells = getattr(function, "__closure__", None) or ()
    for name, cell in zip(function.__code__.co_freevars, cells, strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # It has no value yet.
            continue
    return found


def layers_of(target: object) -> list[Function]:
    """The user's function in `target`, and each that it wraps as a decorator, outermost first."""
    layers: list[Function] = []
    pending = [target]
    for _ in range(_MOST_LAYERS):
        layer = origin.outermost_function_of(pending.pop()) if pending else None
        if layer is None or layer in layers:
            continue
        if not _failures.is_framework(origin.globals_of(layer)):
            layers.append(layer)
        if (inner := getattr(layer, "__wrapped__", None)) is None:
            pending += _called_with_state(layer) if layer in layers else ()
        elif isinstance(layer, types.MethodType) and inspect.isfunction(inner):
            pending.append(types.MethodType(inner, layer.__self__))
        else:
            pending.append(inner)
    return layers


def _called_with_state(function: Function) -> Iterator[object]:
    """What `function` keeps in its closure or its object, and calls with its own first argument."""
    kept: dict[Token, object] = {("name", k): v for k, v in closure_of(function).items()}
    if isinstance(function, types.MethodType) and not issubclass(type(function.__self__), type):
        own = inspect.getattr_static(function.__self__, "__dict__", None)
        if isinstance(own, types.GetSetDescriptorType):
            kept |= {("attribute", k): v for k, v in own.__get__(function.__self__).items()}
    kept = {token: value for token, value in kept.items() if callable(value)}
    if not kept:
        return
    tokens = [*_tokens(function.__code__), ("end", None)]
    state = [("name", name) for name in _parameters(function)[:1]]
    for callee, argument, after in zip(tokens, tokens[1:], tokens[2:], strict=False):
        is_whole = argument in state and after[0] != "attribute" and not _is_text(after)
        if is_whole and callee[0] in ("name", "attribute") and callee in kept:
            yield kept[callee]


def _is_text(token: Token) -> bool:
    return token[0] == "constant" and isinstance(token[1], str)


def read(function: Function, given: Given, depth: int = 0) -> Facts:
    return _Reader(function, given, depth).read()


class _Reader:
    def __init__(self, function: Function, given: Given, depth: int) -> None:
        self._facts = Facts(opaque=True)
        self._function = function
        self._depth = depth
        self._closure = closure_of(function)
        self._is_node = None in given.values()
        parameters = dict(enumerate(_parameters(function)))
        # The fields whose data each local name holds.
        self._names = {
            key if isinstance(key, str) else parameters.get(key): set(held or [_STATE])
            for key, held in given.items()
        }
        # What the expression in hand has loaded: fields, and functions of the user's.
        self._held: set[str] = set()
        self._helpers: list[Function] = []

    def read(self) -> Facts:
        tokens = [self._resolved(token) for token in _tokens(self._function.__code__)]
        padded = [("other", None), *tokens, *[("other", None)] * 3]
        for at, (kind, value) in enumerate(tokens):
            before = padded[at]
            after = padded[at + 2 : at + 5]
            if kind == "name":
                self._load(value, before, after)
            elif kind == "attribute":
                self._facts.mentions.add(value)
            elif kind == "constant":
                self._constant(value, before, after)
            elif kind in ("condition", "store", "end"):
                self._end_expression(kind, value, is_alias=before[0] in ("name", "operator"))
        self._facts.commands |= "Command" in self._facts.mentions
        return self._facts

    def _resolved(self, token: Token) -> Token:
        """A decorator's argument, such as the name of a field, is as good as a constant."""
        value = self._closure.get(token[1]) if token[0] == "name" else None
        return ("constant", value) if type(value) is str else token

    def _load(self, name: str, before: Token, after: list[Token]) -> None:
        held = self._names.get(name)
        if held is None:
            self._facts.mentions.add(name)
            found = origin.globals_of(self._function).get(name)
            if inspect.isroutine(found) and (helper := origin.function_of(found)):
                self._helpers.append(helper)
        elif _STATE not in held:
            self._held |= held
        elif _is_text(before) and after[0][0] == "contains":
            self._facts.tests.add(before[1])
        else:
            self._held.add(self._field_in(after))

    @staticmethod
    def _field_in(after: list[Token]) -> str:
        """The field that the instructions after a load of the state pick from it."""
        (kind, value), second, _ = after
        if _is_text(after[0]) and second[0] == "operator":
            return str(value)
        if kind == "attribute" and value in ("get", "pop", "setdefault"):
            return second[1] if _is_text(second) else _STATE
        return value if kind == "attribute" else _STATE

    def _constant(self, value: object, before: Token, after: list[Token]) -> None:
        """A text that is not looked up or looked for may be a key of the update."""
        is_sought = before[0] == "attribute" or after[0][0] == "operator"
        for text in value if isinstance(value, (tuple, frozenset)) else [value]:
            if isinstance(text, str) and len(text) <= LONGEST_MENTION:
                self._facts.mentions.add(text)
                if self._is_node and not is_sought and after[1][0] != "contains":
                    self._facts.writes.add(text)

    def _end_expression(self, kind: str, name: Any, is_alias: bool) -> None:
        held = self._held
        fields = self._held - {_STATE}
        for helper in self._helpers if held and self._depth < _DEEPEST_HELPER else ():
            given = None if _STATE in held else frozenset(fields)
            self._facts.absorb(read(helper, {0: given}, self._depth + 1))
        if kind == "store" and (fields or is_alias) and held:
            self._names[name] = fields or held
        if kind == "condition":
            self._facts.tests |= fields
        elif kind == "end" or not is_alias:
            for field in fields:
                self._facts.uses.setdefault(field, set())
            self._facts.beyond_counting |= fields
        self._held = set()
        self._helpers = []
