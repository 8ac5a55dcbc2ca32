"""Has a case's other tools give what they gave, without running.

Every framework ends up calling the user's function, and holds it in its own way. So the function
itself is changed, and only answers the calls that a played reply has asked for.
"""

from __future__ import annotations

import gc
import inspect
import json
import re
import threading
import types
from typing import Any

from argus import _failures

# A tool that returns anything else, such as a `Command`, tells its framework more than the model.
_PLAIN_WORDS = {
    *("str", "int", "float", "bool", "None", "NoneType", "list", "dict", "Any", "object"),
    *("List", "Dict", "Optional", "Union", "Literal", "Mapping", "Sequence"),
    *("class", "typing", "collections", "abc"),
}
_NOTHING = object()


class StandIns:
    def __init__(self, tested: str) -> None:
        self._tested = tested
        self._waiting: list[dict[str, Any]] = []
        self._changed: set[str] = set()
        self._lock = threading.Lock()

    def expect(self, results: list[dict[str, Any]]) -> None:
        """Take the calls that a reply asks for, as `argus_replay::ToolResult`."""
        with self._lock:
            self._waiting += [it for it in results if it["tool"] != self._tested]
            if new := {it["tool"] for it in self._waiting} - self._changed:
                self._changed |= new
                for function in _own_functions(new):
                    self._stand_in_for(function)

    def _take(self, tool: str, given: list[object], names: set[str] | None) -> object:
        """A function that does not take the call's arguments only shares the tool's name."""
        with self._lock:
            calls = [it for it in self._waiting if it["tool"] == tool]
            calls = [it for it in calls if names is None or names >= set(it["arguments"] or ())]
            if not calls:
                return _NOTHING
            call = max(calls, key=lambda it: _likeness(it["arguments"], given))
            self._waiting.remove(call)
            return call["result"]

    def _stand_in_for(self, function: types.FunctionType) -> None:
        real = _copy_of(function)
        signature = inspect.signature(function)
        takes_any = any(it.kind is it.VAR_KEYWORD for it in signature.parameters.values())
        is_method = "self" in signature.parameters
        names = set(signature.parameters) if is_method and not takes_any else None
        returns_text = function.__annotations__.get("return") in (str, "str")

        def played(args: tuple[object, ...], kwargs: dict[str, object]) -> object:
            result = self._take(function.__name__, [*args, *kwargs.values()], names)
            needs_writing = returns_text and result is not _NOTHING and not isinstance(result, str)
            return json.dumps(result, ensure_ascii=False) if needs_writing else result

        def call(*args: Any, **kwargs: Any) -> object:
            result = played(args, kwargs)
            return real(*args, **kwargs) if result is _NOTHING else result

        async def call_async(*args: Any, **kwargs: Any) -> object:
            result = played(args, kwargs)
            return await real(*args, **kwargs) if result is _NOTHING else result

        is_async = inspect.iscoroutinefunction(function)
        # Frameworks read the signature again at each call.
        vars(function)["__signature__"] = signature
        function.__code__ = _code_that_calls(call_async if is_async else call, function.__code__)


def _likeness(arguments: object, given: list[object]) -> int:
    """Which of several calls to one tool this is. A framework may have converted the values."""
    plain = [value for value in given if isinstance(value, (str, int, float, list, dict))]
    return sum(value in plain for value in arguments.values()) if isinstance(arguments, dict) else 0


def _own_functions(names: set[str]) -> list[types.FunctionType]:
    functions = [it for it in gc.get_objects() if type(it) is types.FunctionType]
    found = [it for it in functions if it.__code__.co_name in names and _is_plain_and_own(it)]
    # A decorator of the project's may change the result, so it is the one that is played back.
    wrappers = [it for it in functions if vars(it).get("__wrapped__") in found]
    for wrapper in filter(_is_plain_and_own, wrappers):
        found = [wrapper if it is vars(wrapper)["__wrapped__"] else it for it in found]
    # Of two with one name, either may be the tool.
    places = {(it.__name__, it.__code__) for it in found}
    return [it for it in found if sum(name == it.__name__ for name, _ in places) == 1]


def _is_plain_and_own(function: types.FunctionType) -> bool:
    if _failures.is_framework(function.__globals__) or _failures.is_installed(function.__globals__):
        return False
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        return False
    returned = str(function.__annotations__.get("return"))
    return set(re.findall(r"\w+", returned)) <= _PLAIN_WORDS


def _copy_of(function: types.FunctionType) -> types.FunctionType:
    copy = types.FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def _code_that_calls(target: Any, like: types.CodeType) -> types.CodeType:
    """Code that fits the function of `like`: as asynchronous, and with as many free variables."""
    free = "".join(f"free_{number}, " for number in range(len(like.co_freevars)))
    define, wait = ("async def", "await") if inspect.iscoroutinefunction(target) else ("def", "")
    source = f"""
def outer({free}):
    {define} stand_in(*args, **kwargs):
        ({free})
        target = "TARGET"
        return {wait} target(*args, **kwargs)
    return stand_in
"""
    namespace: dict[str, Any] = {}
    exec(compile(source, "<argus stand-in>", "exec"), namespace)
    code: types.CodeType = namespace["outer"](*like.co_freevars).__code__
    # The function keeps its own globals, so the target travels as a constant.
    constants = [target if it == "TARGET" else it for it in code.co_consts]
    return code.replace(co_consts=tuple(constants), co_name=like.co_name)
