"""Hears from the interpreter of exceptions in the user's code, and of the lines that run next.

Python 3.12 and later report these through `sys.monitoring`, which slows little else. Python 3.11
has only `sys.settrace`, which slows its whole thread. It is on only while a function that may
catch something runs, and gives way to a debugger or a coverage tool.
"""

from __future__ import annotations

import ast
import dis
import functools
import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

from langgraph.errors import GraphBubbleUp, GraphInterrupt

from argus import _log
from argus._langgraph import reach, source
from argus._langgraph.caught.catches import Catches
from argus._langgraph.caught.flow import Flow, has_failed
from argus._langgraph.caught.syntax import Syntax

# These bound what one step can cost: lines followed after an exception, and calls while traced.
_MOST_LINES = 5000
_MOST_CALLS = 300_000
_RETURNS = {dis.opmap.get(name) for name in ("RETURN_VALUE", "RETURN_CONST")}
# A value does not go back to the frame above these.
_BOUNDARIES = ("asyncio.", "langgraph.", "langchain_core.tools")

# The step or tool call that is under way here. The module that knows sets it.
current: Callable[[], Catches | None] | None = None
# By the id of their frame.
_flows: dict[int, Flow] = {}


@functools.lru_cache(maxsize=1024)
def _syntax_of(definition: ast.AST | None) -> Syntax | None:
    is_function = isinstance(definition, (ast.FunctionDef, ast.AsyncFunctionDef))
    return Syntax(definition) if is_function else None  # type: ignore[arg-type]


def _flow_of(frame: FrameType, catches: Catches) -> Flow | None:
    """Start to follow a frame, if it has source."""
    found = _syntax_of(source.definition_at(frame.f_code, frame.f_globals))
    if found is None or catches.lines > _MOST_LINES:
        return None
    flow = _flows.get(id(frame))
    if flow is None or flow.source is not found or flow.catches is not catches:
        flow = _flows[id(frame)] = Flow(found, frame.f_code.co_filename, frame.f_lineno, catches)
        catches.frames.add(id(frame))
    _interpreter.follow(frame)
    return flow


def _own_frame_from(frame: FrameType | None) -> FrameType | None:
    while frame is not None and not reach.is_own(frame.f_globals):
        if str(frame.f_globals.get("__name__")).startswith(_BOUNDARIES):
            return None
        frame = frame.f_back
    return frame


def _guarded(hear: Callable[..., None]) -> Callable[..., None]:
    """An exception here would surface in the user's code."""

    @functools.wraps(hear)
    def guarded(*args: Any) -> None:
        try:
            hear(*args)
        except Exception as error:
            _log.own_fault("following an exception", error)

    return guarded


@_guarded
def _on_raise(frame: FrameType, kind: type[BaseException]) -> None:
    is_pause = issubclass(kind, GraphInterrupt)
    is_control = issubclass(kind, (StopIteration, StopAsyncIteration, GraphBubbleUp))
    if not issubclass(kind, Exception) or (is_control and not is_pause):
        return
    if (catches := current and current()) and (flow := _flow_of(frame, catches)):
        catches.lines += 1
        flow.raised(kind.__name__, frame.f_lineno, is_pause)


@_guarded
def _on_line(frame: FrameType) -> None:
    if flow := _flows.get(id(frame)):
        flow.catches.lines += 1
        if flow.catches.lines > _MOST_LINES:
            _forget(flow.catches)
        else:
            flow.reached(frame.f_lineno)


@_guarded
def _on_return(frame: FrameType) -> None:
    if (flow := _flows.pop(id(frame), None)) is None:
        return
    marks, catches = flow.returned(), flow.catches
    if frame.f_code is catches.entry:
        catches.result = marks
    elif marks and (caller := _own_frame_from(frame.f_back)):
        if above := _flow_of(caller, catches):
            above.received(frame.f_code.co_name, marks)


@_guarded
def on_response(status: int) -> None:
    """An HTTP client, somewhere above which is the user's code, has a response."""
    frame, catches = _own_frame_from(sys._getframe(1)), current and current()
    if frame and catches and (has_failed(status) or id(frame) in _flows):
        if flow := _flow_of(frame, catches):
            flow.answered(status, frame.f_lineno)


def _forget(catches: Catches) -> None:
    for frame in list(catches.frames):
        if (flow := _flows.get(frame)) and flow.catches is catches:
            _flows.pop(frame, None)
    catches.frames.clear()


class _Monitoring:
    """Exceptions are reported for the whole process, and lines only for code that has had one."""

    def __init__(self, monitoring: Any) -> None:
        self._monitoring, self._events = monitoring, monitoring.events

    @functools.cached_property
    def _tool(self) -> int | None:
        # The other ids are set aside for debuggers, coverage tools, profilers and optimisers.
        tool = next((it for it in (4, 3) if self._monitoring.get_tool(it) is None), None)
        if tool is not None:
            self._monitoring.use_tool_id(tool, "argus")
            self._monitoring.register_callback(tool, self._events.RAISE, self._raised)
            self._monitoring.register_callback(tool, self._events.LINE, self._reached)
            self._monitoring.register_callback(tool, self._events.PY_RETURN, self._returned)
            self._monitoring.set_events(tool, self._events.RAISE)
        return tool

    @staticmethod
    def _raised(code: CodeType, offset: int, error: BaseException) -> None:
        frame = sys._getframe(1)
        if reach.is_own(frame.f_globals):
            _on_raise(frame, type(error))

    @staticmethod
    def _reached(code: CodeType, line: int) -> None:
        if _flows:
            _on_line(sys._getframe(1))

    @staticmethod
    def _returned(code: CodeType, offset: int, value: object) -> None:
        if _flows:
            _on_return(sys._getframe(1))

    def start(self, catches: Catches, is_on_this_thread: bool) -> None:
        with _lock:
            catches.is_blind = self._tool is None

    def follow(self, frame: FrameType) -> None:
        if self._tool is not None:
            events = self._events.LINE | self._events.PY_RETURN
            self._monitoring.set_local_events(self._tool, frame.f_code, events)

    def stop(self, catches: Catches) -> None:
        pass


class _Tracing(threading.local):
    """One thread's trace function, which the steps on an event loop share."""

    def __init__(self) -> None:
        self._open: set[Catches] = set()
        self._tracer: Callable[..., Any] | None = None

    def start(self, catches: Catches, is_on_this_thread: bool) -> None:
        # Python 3.10 writes a traced frame's variables back, which can undo another thread's change.
        is_safe = sys.version_info >= (3, 11) and sys.gettrace() in (None, self._tracer)
        if not (is_safe and is_on_this_thread):
            catches.is_blind = True
            return
        self._open.add(catches)
        calls, is_own = 0, reach.is_own

        def on_call(frame: FrameType, event: str, argument: object) -> Any:
            nonlocal calls
            calls += 1
            if calls > _MOST_CALLS:
                self._give_up()
            elif is_own(frame.f_globals):
                frame.f_trace_lines = id(frame) in _flows
                return _on_event
            return None

        self._tracer = on_call
        sys.settrace(on_call)

    def follow(self, frame: FrameType) -> None:
        if frame.f_trace is _on_event:
            frame.f_trace_lines = True

    def stop(self, catches: Catches) -> None:
        self._open.discard(catches)
        if self._tracer and not self._open and sys.gettrace() is self._tracer:
            sys.settrace(None)

    def _give_up(self) -> None:
        for catches in list(self._open):
            catches.is_blind = True
            self.stop(catches)


def _on_event(frame: FrameType, event: str, argument: Any) -> Any:
    if event == "line":
        _on_line(frame)
    elif event == "exception":
        _on_raise(frame, argument[0])
    # Waiting, and leaving by an exception, are reported as returning too.
    elif id(frame) in _flows and frame.f_code.co_code[frame.f_lasti] in _RETURNS:
        _on_return(frame)
    return _on_event


_lock = threading.Lock()
_interpreter = _Monitoring(sys.monitoring) if hasattr(sys, "monitoring") else _Tracing()


def start(entry: CodeType, is_on_this_thread: bool) -> Catches:
    """Begin to listen, for a call of the function whose code is `entry`."""
    catches = Catches(entry)
    _interpreter.start(catches, is_on_this_thread)
    return catches


def stop(catches: Catches) -> None:
    _interpreter.stop(catches)
    catches.is_blind |= catches.lines > _MOST_LINES
    _forget(catches)
