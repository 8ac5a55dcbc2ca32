"""What the wire does not show, and the program's stack does: its agent, and its crash."""

from __future__ import annotations

import itertools
import os
import sys
import traceback
from dataclasses import dataclass
from types import CodeType, FrameType

from argus import _failures, _secrets

_HOLDERS = ("agent", "current_agent", "public_agent", "self")
_MOST_FUNCTIONS = 10_000
_MOST_CAUSES = 5
# The functions that have called a model, by id, each with its variables that hold an agent.
_callers: dict[int, tuple[CodeType, list[str]]] = {}


def agent_name() -> str | None:
    """The name of the nearest object in a framework's frames that is some kind of `Agent`."""
    frame: FrameType | None = sys._getframe(1)
    name = None
    look_up = _callers.get
    while frame is not None:
        holders = (look_up(id(frame.f_code)) or _look_into(frame))[1]
        if holders and name is None:
            variables = frame.f_locals
            name = next(filter(None, (_name_of(variables.get(it)) for it in holders)), None)
        frame = frame.f_back
    return name


def _look_into(frame: FrameType) -> tuple[CodeType, list[str]]:
    code = frame.f_code
    # Reading a frame's variables keeps them alive until it ends, which for the user's may be long.
    is_library = _failures.is_installed(frame.f_globals)
    variables = code.co_varnames + code.co_cellvars + code.co_freevars if is_library else ()
    holders = [it for it in _HOLDERS if it in variables and _is_agent(frame.f_locals.get(it))]
    if len(_callers) < _MOST_FUNCTIONS:
        _callers[id(code)] = code, holders
    return code, holders


def _is_agent(thing: object) -> bool:
    return any(kind.__name__.endswith("Agent") for kind in type(thing).__mro__)


def _name_of(agent: object) -> str | None:
    attributes = _secrets.attributes(agent)
    name = attributes.get("name") or attributes.get("_name")
    # The program's name says more than a framework's default.
    package = type(agent).__module__.partition(".")[0]
    is_own = type(name) is str and name.lower() not in ("", "agent", f"{package} agents")
    return _failures.text_of(name) if is_own else None


def program_name() -> str:
    main = sys.modules.get("__main__")
    module = getattr(getattr(main, "__spec__", None), "name", "").removesuffix(".__main__")
    script = os.path.splitext(os.path.basename(getattr(main, "__file__", None) or ""))[0]
    return _failures.text_of(module or script or "python")


def own_command() -> list[str]:
    """What would run this program again. A server or a test runner has no such line."""
    main = _secrets.module_variables(sys.modules.get("__main__"))
    if type(file := main.get("__file__")) is not str or _failures.is_installed(main):
        return []
    if module := getattr(main.get("__spec__"), "name", None):
        program = ["-m", module.removesuffix(".__main__")]
    else:
        program = [file] if file.endswith(".py") else []
    return list(map(_failures.text_of, ["python", *program, *sys.argv[1:]])) if program else []


def own_files() -> list[str]:
    """The source files of the modules that are neither Python's nor installed."""
    namespaces = map(_secrets.module_variables, list(sys.modules.values()))
    own = [
        it for it in namespaces if not (_failures.is_framework(it) or _failures.is_installed(it))
    ]
    return [file for it in own if type(file := it.get("__file__")) is str and file.endswith(".py")]


@dataclass
class Crash:
    """As `argus_wire::Crash`."""

    failure: dict[str, object]
    functions: list[str]
    is_from_callee: bool
    texts: list[object]


def crash_of(error: BaseException) -> Crash:
    """A framework may wrap a tool's exception in one of its own, or in a group."""
    chain = [error]
    while len(chain) < _MOST_CAUSES and (cause := _cause_of(chain[-1])):
        chain.append(cause)
    inner = next((one for one in reversed(chain) if _is_from_callee(one)), None)
    functions = [frame.f_code.co_name for one in chain for frame, _ in _failures.own_frames(one)]
    variables = [found for one in chain for found in _failures.variables_of(one)]
    failure = _failures.describe(inner or error)
    return Crash(failure, functions, inner is not None, _secrets.texts_in(variables))


def _cause_of(error: BaseException) -> BaseException | None:
    is_group = any(kind.__name__ == "BaseExceptionGroup" for kind in type(error).__mro__)
    return error.exceptions[0] if is_group else error.__cause__  # type: ignore[attr-defined]


def _is_from_callee(error: BaseException) -> bool:
    """Whether it comes from the user's code that is no part of the loop that calls the model."""
    own = {frame for frame, _ in _failures.own_frames(error)}
    frames = [
        frame
        for frame, _ in traceback.walk_tb(error.__traceback__)
        if _failures.package_of(frame.f_globals) not in sys.stdlib_module_names
    ]

    def is_callee(frame: FrameType) -> bool:
        return (
            frame in own and id(frame.f_code) not in _callers and frame.f_code.co_name != "<module>"
        )

    is_called_back = any(a not in own and is_callee(b) for a, b in itertools.pairwise(frames))
    return is_called_back or (bool(frames) and is_callee(frames[-1]))
