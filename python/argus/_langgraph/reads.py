"""Works out from a function's source which fields it uses, which it checks, and which it writes.

Nothing can observe a node's reads without wrapping its state, which would change the program. So
this follows the state argument through local names and into helpers. Where it loses track, the
function is marked opaque and the rules assume less.
"""

from __future__ import annotations

import ast
import inspect
import types
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from argus._langgraph import bytecode, origin, writes
from argus._langgraph.facts import Facts
from argus._langgraph.origin import Function

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
Finder = Callable[[Function], Definition | None]

_DEEPEST_HELPER = 3
# The result of these is still the argument's data, so checking it checks the argument.
_TRANSPARENT = {
    *("len", "list", "tuple", "set", "dict", "sorted", "reversed", "enumerate", "zip", "iter"),
    *("next", "str", "int", "float", "sum", "min", "max", "join", "loads", "cast"),
}
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


@dataclass(frozen=True)
class _Held:
    """What a local name holds: the data of some fields, or one item of it."""

    fields: frozenset[str]
    is_item: bool = False


def read(function: Function, find: Finder) -> Facts:
    return _Reader.run(function, find, {0: None}, 0)


def called_name(call: ast.Call) -> str | None:
    return getattr(call.func, "id", None) or getattr(call.func, "attr", None)


def text_of(node: ast.AST | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _looks_through(child: ast.AST, parent: ast.AST) -> bool:
    """`item in blocked` and `items & blocked` take the collection as complete."""
    if isinstance(parent, ast.BinOp):
        return isinstance(parent.op, ast.BitAnd)
    if not isinstance(parent, ast.Compare) or child is parent.left:
        return False
    is_a_key = isinstance(parent.left, ast.Constant) or getattr(parent.left, "id", "").isupper()
    return isinstance(parent.ops[0], (ast.In, ast.NotIn)) and not is_a_key


class _Reader:
    def __init__(self, function: Function, tree: Definition, find: Finder, depth: int) -> None:
        self.facts = Facts()
        self._function = function
        self._tree = tree
        self._find = find
        self._depth = depth
        self._parents = {c: node for node in ast.walk(tree) for c in ast.iter_child_nodes(node)}
        # None stands for the state itself.
        self._names: dict[str, _Held | None] = {}

    @classmethod
    def run(
        cls, function: Function, find: Finder, given: dict[int | str, _Held | None], depth: int
    ) -> Facts:
        """Read `function`, whose arguments hold `given`, by position or by name."""
        tree = find(function)
        parameters = [p.arg for p in (*tree.args.posonlyargs, *tree.args.args)] if tree else []
        parameters = parameters[isinstance(function, types.MethodType) :]
        if tree is None or any(isinstance(key, int) and key >= len(parameters) for key in given):
            fields = {key: held.fields if held else None for key, held in given.items()}
            return bytecode.read(function, fields, depth)
        reader = cls(function, tree, find, depth)
        for key, held in given.items():
            reader._names[key if isinstance(key, str) else parameters[key]] = held
        reader._read()
        writes.read(tree, reader._parents, reader.facts, is_node=None in given.values())
        return reader.facts

    def _read(self) -> None:
        names = [n for n in self._parents if isinstance(n, ast.Name) and type(n.ctx) is ast.Load]
        # A comprehension uses its variable before binding it, so repeat until nothing is new.
        for _ in range(6):
            before = dict(self._names)
            for name in names:
                if name.id in self._names:
                    held = self._names[name.id]
                    self._state(name) if held is None else self._follow(name, held)
            if before == self._names:
                break

    def _state(self, state: ast.Name) -> None:
        parent = self._parents[state]
        outer = self._parents.get(parent)
        access = parent
        field = None
        if isinstance(parent, ast.Subscript) and parent.value is state:
            field = text_of(parent.slice)
        elif isinstance(parent, ast.Attribute):
            if not (isinstance(outer, ast.Call) and outer.func is parent):
                field = parent.attr
            elif parent.attr in ("get", "pop", "setdefault") and outer.args:
                access = outer
                field = text_of(outer.args[0])
        elif isinstance(parent, ast.Compare) and (key := text_of(parent.left)):
            self.facts.tests.add(key)
            return
        elif self._into_helper(state, None):
            return
        if field is None:
            self.facts.opaque = True
        elif isinstance(getattr(access, "ctx", None), ast.Store):
            self.facts.writes.add(field)
        else:
            self._follow(access, _Held(frozenset([field])))

    def _enclosing(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each (child, parent) from `node` up to its statement."""
        while not isinstance(node, ast.stmt) and node in self._parents:
            yield node, self._parents[node]
            node = self._parents[node]

    def _follow(self, start: ast.AST, held: _Held) -> None:
        """Climb from an expression that holds a field's data to see what becomes of it."""
        is_alias = is_data = True
        is_measure = is_counting = is_probed = False
        for child, parent in self._enclosing(start):
            if isinstance(parent, ast.Compare) and isinstance(parent.ops[0], _ORDERINGS):
                if not is_measure:
                    is_counting |= is_alias
                    break  # `price > 100` takes the value as good.
                return self._test(held, is_probed)
            if _looks_through(child, parent):
                break
            if self._is_condition(child, parent):
                is_probed |= isinstance(parent, ast.Compare)
                if is_data or getattr(parent, "test", None) is child:
                    self._test(held, is_probed)
                if not (isinstance(parent, ast.BoolOp) or not is_data):
                    return
            if isinstance(parent, (ast.For, ast.AsyncFor, ast.comprehension)):
                if is_data and child is parent.iter:
                    self._bind(parent.target, _Held(held.fields, is_item=True))
            elif isinstance(parent, (ast.Assign, ast.AnnAssign, ast.NamedExpr)) and is_data:
                targets = parent.targets if isinstance(parent, ast.Assign) else [parent.target]
                for target in targets:
                    self._bind(target, held)
                is_named = all(isinstance(target, ast.Name) for target in targets)
                if is_alias and is_named and not isinstance(parent, ast.NamedExpr):
                    return
            elif isinstance(parent, ast.Call) and child is not parent.func:
                if is_data:
                    self._into_helper(child, held)
                is_measure |= called_name(parent) == "len"
                is_data &= called_name(parent) in _TRANSPARENT
            elif isinstance(parent, ast.BinOp) and isinstance(parent.right, ast.Constant):
                is_counting |= is_alias and parent.right.value == 1
            is_probed |= isinstance(parent, ast.Attribute) and parent.attr == "get"
            is_alias &= getattr(parent, "value", None) is child and not isinstance(
                parent, ast.Return
            )
            is_counting &= not (isinstance(parent, ast.Subscript) and child is parent.slice)
        self._use(start, held, is_counting)

    @staticmethod
    def _is_condition(child: ast.AST, parent: ast.AST) -> bool:
        if isinstance(parent, ast.Call):
            return child is not parent.func and called_name(parent) in ("bool", "isinstance")
        if isinstance(parent, ast.BoolOp):
            return child is not parent.values[-1]
        return (
            isinstance(parent, ast.Compare)
            or (isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not))
            or child is getattr(parent, "test", None)
            or child is getattr(parent, "subject", None)
            or child in getattr(parent, "ifs", ())
        )

    def _test(self, held: _Held, is_probed: bool) -> None:
        # A condition on each item says nothing about the list, unless it probes for a key.
        if is_probed or not held.is_item:
            self.facts.tests |= held.fields

    def _use(self, node: ast.AST, held: _Held, is_counting: bool) -> None:
        parent = self._parents[node]
        stored_as = None
        if isinstance(parent, ast.Dict) and node in parent.values:
            stored_as = text_of(parent.keys[parent.values.index(node)])
        # A traceback may name the line of the expression, or that of any call around it.
        around = [node, *(p for _, p in self._enclosing(node) if isinstance(p, ast.Call))]
        file = self._function.__code__.co_filename
        for field in held.fields:
            lines = self.facts.uses.setdefault(field, set())
            lines.update(f"{file}:{getattr(part, 'lineno', 0)}" for part in around)
            if not is_counting and stored_as != field:
                self.facts.beyond_counting.add(field)

    def _bind(self, target: ast.AST, held: _Held) -> None:
        for name in ast.walk(target):
            if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store):
                earlier = self._names.get(name.id, held)
                if earlier is not None:
                    self._names[name.id] = _Held(earlier.fields | held.fields, held.is_item)

    def _into_helper(self, argument: ast.AST, held: _Held | None) -> bool:
        """Read the helper that `argument` is passed to. Return whether that was possible."""
        parent = self._parents[argument]
        key: int | str | None = None
        if isinstance(parent, ast.keyword):
            key, parent = parent.arg, self._parents[parent]
        elif isinstance(parent, ast.Call) and argument in parent.args:
            key = parent.args.index(argument)
        if key is None or not isinstance(parent, ast.Call) or self._depth >= _DEEPEST_HELPER:
            return False
        if (helper := self._resolve(parent.func)) is None:
            return False
        for layer in bytecode.layers_of(helper):
            self.facts.absorb(_Reader.run(layer, self._find, {key: held}, self._depth + 1))
        return True

    def _resolve(self, callee: ast.expr) -> Function | None:
        """A module-level function, or a method of the node's own object."""
        function = self._function
        found = None
        code = function.__code__
        if isinstance(callee, ast.Name) and callee.id not in code.co_varnames + code.co_freevars:
            found = origin.globals_of(function).get(callee.id)
        elif isinstance(callee, ast.Attribute) and isinstance(function, types.MethodType):
            method = inspect.getattr_static(type(function.__self__), callee.attr, None)
            if getattr(callee.value, "id", None) == "self" and inspect.isfunction(method):
                found = types.MethodType(method, function.__self__)
        return origin.function_of(found) if inspect.isroutine(found) else None
