"""Hears from the interpreter of exceptions in the user's code, and of the lines that run next.

Python 3.12 and later report these through `sys.monitoring`, which slows little else. Python 3.11
has only `sys.settrace`, which slows its whole thread. It is on only while a function that may
catch something runs, and gives way to a debugger or a coverage tool.
"""

from __future__ import annotations

import ast
import collections
import dis
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

from langgraph.errors import GraphBubbleUp, GraphInterrupt

from argus import _failures, _log
from argus._langgraph import reach, source
from argus._langgraph.caught.catches import Catches
from argus._langgraph.caught.flow import Flow, has_failed
from argus._langgraph.caught.syntax import Syntax

# These bound what one step can cost: lines followed after an exception, and calls while traced.
_MOST_LINES = 5000
_MOST_CALLS = 100_000
_MOST_SYNTAXES = 1024
_RETURNS = {dis.opmap.get(name) for name in ("RETURN_VALUE", "RETURN_CONST")}
_YIELD = dis.opmap["YIELD_VALUE"]
# A value does not go back to the frame above these.
_BOUNDARIES = ("asyncio.", "langgraph.", "langchain_core.tools")

# The step or tool call that is under way here. The module that knows sets it.
current: Callable[[], Catches | None] | None = None
# By the id of their frame.
_flows: dict[int, Flow] = {}
# By the id of their code, which is kept so that nothing else gets that id.
_syntaxes: dict[int, tuple[CodeType, Syntax | None]] = {}


def _syntax_of(frame: FrameType) -> Syntax | None:
    code = frame.f_code
    if (known := _syntaxes.get(id(code))) is None:
        if len(_syntaxes) >= _MOST_SYNTAXES:
            _syntaxes.clear()
        found = source.definition_at(code, frame.f_globals)
        syntax = Syntax(found) if found and not isinstance(found, ast.Lambda) else None
        known = _syntaxes[id(code)] = code, syntax
    return known[1]


def _flow_in(frame: FrameType) -> Flow | None:
    """A frame that an exception has ended may have left its flow under the same id."""
    flow = _flows.get(id(frame))
    return flow if flow and flow.code is frame.f_code else None


def _follow(frame: FrameType, catches: Catches) -> Flow | None:
    """Start to follow a frame, if it has source."""
    if (flow := _flow_in(frame)) and flow.catches is catches:
        return flow
    if catches.is_over or (syntax := _syntax_of(frame)) is None:
        return None
    with _lock:
        _drop(id(frame))
        flow = _flows[id(frame)] = Flow(syntax, frame.f_code, frame.f_lineno, catches)
        catches.frames.add(id(frame))
        _interpreter.follow(frame)
    return flow


def _drop(frame_id: int) -> None:
    with _lock:
        if flow := _flows.pop(frame_id, None):
            flow.catches.frames.discard(frame_id)
            _interpreter.unfollow(flow.code)


def _may_go_on(catches: Catches) -> bool:
    """Count one more event, and give up on a step that has had too many."""
    catches.lines += 1
    if catches.lines > _MOST_LINES and not catches.is_over:
        catches.is_blind = True
        stop(catches)
    return not catches.is_over


def _own_frames_from(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        if reach.is_own(frame.f_globals):
            yield frame
        elif str(frame.f_globals.get("__name__")).startswith(_BOUNDARIES):
            return
        frame = frame.f_back


def _guarded(hear: Callable[..., None]) -> Callable[..., None]:
    """An exception here would surface in the user's code."""

    @functools.wraps(hear)
    def guarded(*args: Any) -> None:
        try:
            hear(*args)
        except RecursionError:  # There is no room to log it either.
            pass
        except Exception as error:
            if _failures.is_from_signal(error):
                raise
            _log.own_fault("following an exception", error)

    return guarded


def _on_raise(frame: FrameType, kind: type[BaseException]) -> None:
    is_pause = issubclass(kind, GraphInterrupt)
    is_control = issubclass(kind, (StopIteration, StopAsyncIteration, GraphBubbleUp))
    if not issubclass(kind, Exception) or (is_control and not is_pause):
        return
    if not (catches := current and current()) or not _may_go_on(catches):
        return
    if not ((syntax := _syntax_of(frame)) and syntax.guards):
        _drop(id(frame))
    elif flow := _follow(frame, catches):
        flow.raised(kind.__name__, frame.f_lineno, is_pause)


def _on_line(frame: FrameType) -> None:
    if (flow := _flow_in(frame)) and _may_go_on(flow.catches):
        flow.reached(frame.f_lineno)


def _on_return(frame: FrameType) -> None:
    if (flow := _flow_in(frame)) is None:
        return
    _drop(id(frame))
    marks = flow.returned()
    catches = flow.catches
    callers = _own_frames_from(frame.f_back)
    # The entry may call itself, or be the wrapper of a decorator that its helpers have too.
    is_entry = frame.f_code is catches.entry
    if is_entry and all(it.f_code is not catches.entry for it in callers):
        catches.result = marks
    elif marks:
        caller = next(_own_frames_from(frame.f_back), None)
        if above := caller and _follow(caller, catches):
            above.received(frame.f_code.co_name, marks)


@_guarded
def on_response(status: object) -> None:
    """An HTTP client, somewhere above which is the user's code, has a response."""
    if not isinstance(status, int) or not (catches := current and current()):
        return
    frame = next(_own_frames_from(sys._getframe(1)), None)
    if frame and (has_failed(status) or _flow_in(frame)) and (flow := _follow(frame, catches)):
        flow.answered(status, frame.f_lineno)


class _Monitoring:
    """Exceptions are reported for the whole process, and lines only for code that is followed."""

    def __init__(self, monitoring: Any) -> None:
        self._monitoring = monitoring
        self._events = monitoring.events
        # How many flows there are, by the id of their code.
        self._followed: collections.Counter[int] = collections.Counter()

    @functools.cached_property
    def _tool(self) -> int | None:
        # The other ids are set aside for debuggers, coverage tools, profilers and optimisers.
        tool = next((it for it in (4, 3) if self._monitoring.get_tool(it) is None), None)
        if tool is not None:
            self._monitoring.use_tool_id(tool, "argus")
            register = functools.partial(self._monitoring.register_callback, tool)
            register(self._events.RAISE, _guarded(self._raised))
            register(self._events.PY_START, _guarded(self._started))
            register(self._events.LINE, _guarded(self._reached))
            register(self._events.PY_RETURN, _guarded(self._returned))
            self._monitoring.set_events(tool, self._events.RAISE)
        return tool

    # The guard's frame lies between each of these and the code that it hears of.
    @staticmethod
    def _raised(code: CodeType, offset: int, error: BaseException) -> None:
        frame = sys._getframe(2)
        if reach.is_own(frame.f_globals):
            _on_raise(frame, type(error))

    @staticmethod
    def _started(code: CodeType, offset: int) -> None:
        _drop(id(sys._getframe(2)))

    @staticmethod
    def _reached(code: CodeType, line: int) -> None:
        _on_line(sys._getframe(2))

    @staticmethod
    def _returned(code: CodeType, offset: int, value: object) -> None:
        _on_return(sys._getframe(2))

    def start(self, catches: Catches, may_trace: bool) -> None:
        with _lock:
            catches.is_blind = catches.is_over = self._tool is None

    def follow(self, frame: FrameType) -> None:
        self._followed[id(frame.f_code)] += 1
        events = self._events.PY_START | self._events.LINE | self._events.PY_RETURN
        self._monitoring.set_local_events(self._tool, frame.f_code, events)

    def unfollow(self, code: CodeType) -> None:
        self._followed[id(code)] -= 1
        if self._followed[id(code)] <= 0:
            del self._followed[id(code)]
            self._monitoring.set_local_events(self._tool, code, 0)

    def stop(self, catches: Catches) -> None:
        pass

    def give_up(self) -> None:
        pass


class _Tracing(threading.local):
    """One thread's trace function, which the steps on an event loop share."""

    def __init__(self) -> None:
        self._open: set[Catches] = set()
        self._tracer: Callable[..., Any] | None = None

    def _is_on(self) -> bool:
        return self._tracer is not None and sys.gettrace() is self._tracer

    def start(self, catches: Catches, may_trace: bool) -> None:
        # Python 3.10 writes a traced frame's variables back, which can undo another thread's work.
        is_safe = sys.version_info >= (3, 11) and (sys.gettrace() is None or self._is_on())
        if not (is_safe and may_trace):
            catches.is_blind = catches.is_over = True
            return
        catches.traced_with = steps = self._open
        steps.add(catches)
        calls = 0

        def on_call(frame: FrameType, event: str, argument: object) -> Any:
            nonlocal calls
            calls += 1
            try:
                # Another thread may have ended the steps, or the program put this function back.
                if calls > _MOST_CALLS or not steps:
                    self._tracer = on_call
                    self.give_up()
                elif _flows and _flow_in(frame):
                    return _on_event
                elif frame.f_code.co_exceptiontable and reach.is_own(frame.f_globals):
                    frame.f_trace_lines = False
                    return _on_event
            except RecursionError:
                pass
            return None

        self._tracer = on_call
        sys.settrace(on_call)

    def follow(self, frame: FrameType) -> None:
        if self._is_on():
            frame.f_trace = _on_event
            frame.f_trace_lines = True

    def unfollow(self, code: CodeType) -> None:
        pass

    def stop(self, catches: Catches) -> None:
        # Another tracer has taken over.
        catches.is_blind |= catches in self._open and not self._is_on()
        catches.traced_with.discard(catches)
        if not self._open and self._is_on():
            sys.settrace(None)

    def give_up(self) -> None:
        if self._is_on():
            sys.settrace(None)
        for catches in list(self._open):
            stop(catches)


@_guarded
def _on_event(frame: FrameType, event: str, argument: Any) -> None:
    if event == "line":
        _on_line(frame)
        frame.f_trace_lines = id(frame) in _flows
    elif event == "exception":
        _on_raise(frame, argument[0])
    else:
        # A generator may be resumed under another tracer.
        frame.f_trace = None
        frame.f_trace_lines = True
        # Waiting, and leaving by an exception, are reported as returning too.
        if id(frame) in _flows and (last := frame.f_code.co_code[frame.f_lasti]) != _YIELD:
            _on_return(frame) if last in _RETURNS else _drop(id(frame))


_lock = threading.RLock()  # A finaliser or a signal's handler may raise while it is held.
_interpreter = _Monitoring(sys.monitoring) if hasattr(sys, "monitoring") else _Tracing()


def start(entry: CodeType, may_trace: bool) -> Catches:
    """Begin to listen, for a call of the function whose code is `entry`."""
    catches = Catches(entry)
    _interpreter.start(catches, may_trace)
    return catches


def stop(catches: Catches) -> None:
    """Any thread may call this, and more than once."""
    catches.is_over = True
    _interpreter.stop(catches)
    for frame_id in list(catches.frames):
        _drop(frame_id)


def _in_child() -> None:
    global _lock
    _lock = threading.RLock()
    _interpreter.give_up()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
