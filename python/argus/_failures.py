"""Exceptions as a run records them, and which of their frames are the user's own."""

from __future__ import annotations

import signal
import sys
import traceback
from collections.abc import Mapping
from types import FrameType
from typing import Any

_FRAMEWORKS = ("argus", "langgraph", "langchain", "deepagents", "pydantic")
_MOST_FRAMES = 30


def package_of(namespace: Mapping[str, Any]) -> str:
    return str(namespace.get("__name__")).partition(".")[0]


def is_installed(namespace: Mapping[str, Any]) -> bool:
    return any(
        name in str(namespace.get("__file__")) for name in ("site-packages", "dist-packages")
    )


def is_framework(namespace: Mapping[str, Any]) -> bool:
    """Whether the module with these globals is part of Python, LangGraph or Argus."""
    package = package_of(namespace)
    return (
        package in sys.stdlib_module_names
        or package == "argus"
        or (is_installed(namespace) and package.partition("_")[0] in _FRAMEWORKS)
    )


def text_of(thing: object) -> str:
    try:
        return str(thing).encode(errors="backslashreplace").decode()
    except Exception:
        return "[UNRECORDED: its text could not be read]"


def own_frames(error: BaseException) -> list[tuple[FrameType, int]]:
    """The user's frames and lines, outermost first."""
    frames = [f for f in traceback.walk_tb(error.__traceback__) if not is_framework(f[0].f_globals)]
    # The user's program may itself be installed, but the libraries that it calls are not its own.
    return [
        (frame, line)
        for frame, line in frames
        if not is_installed(frame.f_globals)
        or package_of(frame.f_globals) == package_of(frames[0][0].f_globals)
    ]


def describe(error: BaseException) -> dict[str, object]:
    """As `argus_core::Failure`."""
    places = [f"{frame.f_code.co_filename}:{line}" for frame, line in own_frames(error)]
    return {
        "type": type(error).__name__,
        "message": text_of(error),
        "traceback": places[-_MOST_FRAMES:],
    }


def variables_of(error: BaseException) -> list[object]:
    """The local variables of the user's code that raised, which its text may quote."""
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    own = [frame for frame in frames if not is_framework(frame.f_globals)]
    return [dict(frame.f_locals) for frame in own[:_MOST_FRAMES]]


def is_from_signal(error: BaseException) -> bool:
    """Whether the program's signal handler raised it, as one for a time limit does."""
    handlers = map(signal.getsignal, signal.valid_signals())
    codes = {getattr(getattr(it, "func", it), "__code__", None) for it in handlers}
    return any(frame.f_code in codes for frame, _ in traceback.walk_tb(error.__traceback__))
