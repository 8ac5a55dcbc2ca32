"""Tells the user's code from the frameworks', and finds the function behind a node."""

from __future__ import annotations

import functools
import inspect
import sys
import types
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langgraph._internal._runnable import RunnableSeq
from langgraph.pregel import Pregel

from argus._failures import is_framework

Function = types.FunctionType | types.MethodType

_LANGGRAPHS_KEYS = ("__", "thread_id", "checkpoint_")
_RUNNERS = (RunnableSeq.__module__, BaseTool.__module__)
_INVOKERS = (inspect.unwrap(Pregel.invoke), inspect.unwrap(Pregel.ainvoke))
_ASYNC = inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


def function_of(target: object) -> Function | None:
    """The user's function inside a Runnable, a tool, a partial or a callable object."""
    outer = outermost_function_of(target)
    function = outer and inspect.unwrap(getattr(outer, "__func__", outer))
    if not isinstance(function, types.FunctionType) or is_framework(function.__globals__):
        return None
    is_method = isinstance(outer, types.MethodType)
    return types.MethodType(function, outer.__self__) if is_method else function  # type: ignore[union-attr]


def outermost_function_of(target: object) -> Function | None:
    """Likewise, but it may be a decorator's or a framework's."""
    for _ in range(8):
        if isinstance(target, (types.FunctionType, types.MethodType)):
            return target if inspect.isfunction(getattr(target, "__func__", target)) else None
        if isinstance(target, functools.partial):
            target = None if target.args else target.func
        elif Runnable in type(target).__mro__:
            inside = vars(target)
            for name in ("func", "afunc", "coroutine", "bound"):
                if (target := inside.get(name)) is not None:
                    break
        elif callable(target) and not isinstance(target, type):
            target = target.__call__
        else:
            return None
    return None


def globals_of(function: Function) -> dict[str, Any]:
    return getattr(function, "__globals__", {})


def running_tool() -> object:
    """The LangChain tool whose start is being reported. No callback is given it."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__name__") != BaseTool.__module__:
        frame = frame.f_back
    tool = frame.f_locals.get("self") if frame else None
    is_plain = tool is None or any(vars(tool).get(name) for name in ("func", "coroutine"))
    return tool if is_plain else tool._run  # type: ignore[union-attr]


def _starting_runnable() -> Iterator[types.FrameType]:
    """The frames of the node or tool whose start is being reported."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__name__") not in _RUNNERS:
        frame = frame.f_back
    while frame is not None and frame.f_globals.get("__name__") in _RUNNERS:
        yield frame
        frame = frame.f_back


def running_function() -> object:
    """The function of the node or `@task` whose start is being reported."""
    runnables = (frame.f_locals.get("self") for frame in _starting_runnable())
    return next((it.steps[0] for it in runnables if isinstance(it, RunnableSeq)), None)


def is_awaited() -> bool:
    """Whether the node or tool whose start is being reported was called from async code."""
    frame = next(_starting_runnable(), None)
    return frame is None or bool(frame.f_code.co_flags & _ASYNC)


def caller() -> str | None:
    """The `file:line` of the user's code that led here."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame is not None and is_framework(frame.f_globals):
        frame = frame.f_back
    return f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else None


@dataclass(slots=True)
class Settings:
    """What the caller of a graph has said that reaches no callback."""

    configurable: dict[str, object]
    context: object
    is_async: bool
    # Whether the caller's code may run between the steps, as a stream's reader or a callback.
    has_listeners: bool
    # The nodes before and after which it will pause.
    breakpoints: dict[str, list[str]]
    recursion_limit: int | None


def callers_settings() -> Settings:
    """Those of the call that is starting."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__name__") != Pregel.__module__:
        frame = frame.f_back
    variables = frame.f_locals if frame else {}
    graph = variables.get("self")
    config = variables.get("config") or {}
    configurable = config.get("configurable") or {}
    breakpoints = {}
    for side in ("before", "after"):
        compiled_in = getattr(graph, f"interrupt_{side}_nodes", ())
        if nodes := variables.get(f"interrupt_{side}") or compiled_in:
            breakpoints[side] = list(nodes)
    limit = config.get("recursion_limit")
    own_limit = (getattr(graph, "config", None) or {}).get("recursion_limit")
    consumer = frame.f_back.f_code if frame and frame.f_back else None
    is_streamed = not any(consumer is getattr(it, "__code__", it) for it in _INVOKERS)
    handlers = getattr(variables.get("callback_manager"), "handlers", ())
    return Settings(
        {k: v for k, v in configurable.items() if not str(k).startswith(_LANGGRAPHS_KEYS)},
        variables.get("context"),
        is_async=frame is not None and frame.f_code.co_name == "astream",
        has_listeners=is_streamed or len(handlers) != 1,
        breakpoints=breakpoints,
        # LangGraph's default has a class of its own.
        recursion_limit=limit if type(limit) is int and limit != own_limit else None,
    )
