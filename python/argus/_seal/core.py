"""Which code is sealed, and how it is stopped."""

from __future__ import annotations

import contextlib
import contextvars
import sys
import threading
import types
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from argus._http.exchange import Playback

WAY_ON = "--live or live=True allows it"

# These stand between the program and its effect, so they do not make it Argus's own work.
_GO_BETWEENS = ("argus._seal", "argus._replay", "argus._http", "argus._imports", "sitecustomize")
# Python's housekeeping. The whole modules only ask about the machine, at times through a command.
_HOUSEKEEPING = {
    *("platform", "ctypes.util", "uuid", "distro.distro"),
    *("importlib._bootstrap_external:set_data", "_frozen_importlib_external:set_data"),
    *("asyncio.selector_events:_write_to_self", "asyncio.proactor_events:_write_to_self"),
    *("socket:socketpair", "socket:_fallback_socketpair"),
}


class Stopped(BaseException):
    """Unwinds sealed code. It is no `Exception`, so that nothing retries or handles it."""


class Seal:
    """What one replay may do, and why it was stopped."""

    def __init__(self, is_live: bool, asks_model: bool) -> None:
        # Whether effects really happen, and whether a model is asked what was not recorded.
        self.is_live = is_live
        self.asks_model = asks_model
        self.playback: Playback | None = None
        # Whether calls to a model outside any graph belong to the replay.
        self.covers_program = False
        # Names the part of the program that is running.
        self.who: Callable[[], str] = lambda: "the program"
        self.when_stopped: Callable[[str], None] = lambda why: None
        self.when_done: Callable[[], None] = lambda: None
        # The first reason is kept here, since a bare `except` can swallow `Stopped`.
        self.why_stopped: str | None = None
        self._work = 0
        self._lock = threading.Lock()
        self._idle = threading.Event()

    def stop(self, why: str) -> NoReturn:
        self.why_stopped = self.why_stopped or why
        self.when_stopped(why)
        raise Stopped(why)

    def begin_work(self) -> None:
        with self._lock:
            self._work += 1
            self._idle.clear()

    def end_work(self) -> None:
        with self._lock:
            self._work -= 1
            if self._work == 0:
                self.when_done()
                self._idle.set()

    def wait(self, seconds: float) -> None:
        """Wait until the threads that it started have ended, unless its fate is known."""
        if self.why_stopped is None and not self.is_live:
            self._idle.wait(seconds)


whole_process: Seal | None = None
# A task carries its context to another thread's event loop, and a thread can change its context.
_of_context: contextvars.ContextVar[Seal | None] = contextvars.ContextVar("seal", default=None)
_of_thread = threading.local()


def current() -> Seal | None:
    """The seal that the calling code is under."""
    if getattr(_of_thread, "is_lifted", False):
        return None
    return _of_context.get() or getattr(_of_thread, "seal", None) or whole_process


@contextlib.contextmanager
def inside(seal: Seal) -> Iterator[None]:
    outer = getattr(_of_thread, "seal", None)
    token = _of_context.set(seal)
    _of_thread.seal = seal
    try:
        yield
    finally:
        _of_thread.seal = outer
        _of_context.reset(token)


@contextlib.contextmanager
def lifted() -> Iterator[None]:
    was_lifted = getattr(_of_thread, "is_lifted", False)
    token = _of_context.set(None)
    _of_thread.is_lifted = True
    try:
        yield
    finally:
        _of_thread.is_lifted = was_lifted
        _of_context.reset(token)


def holding() -> Seal | None:
    """The seal that holds the calling code's effects back."""
    seal = current()
    return None if seal is None or seal.is_live or is_own_work() else seal


def refuse(effect: str) -> None:
    """Stop the calling code if it is sealed. `effect` is what it tried to do: "remove a.txt"."""
    if seal := holding():
        seal.stop(f"{seal.who()} tried to {effect}{_place()}, which a replay holds back; {WAY_ON}")


def callers() -> Iterator[tuple[str, types.FrameType]]:
    """Each calling frame with its module's name, from the nearest on."""
    frame: types.FrameType | None = sys._getframe(1)
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if not module.startswith(_GO_BETWEENS):
            yield module, frame
        frame = frame.f_back


def is_own_work() -> bool:
    """Whether Argus or Python is acting for itself, and not for the program."""
    for module, frame in callers():
        if module in _HOUSEKEEPING or f"{module}:{frame.f_code.co_name}" in _HOUSEKEEPING:
            return True
        if (package := module.partition(".")[0]) not in sys.stdlib_module_names:
            return package == "argus"
    return False


def _place() -> str:
    for module, frame in callers():
        file = frame.f_code.co_filename
        if module.partition(".")[0] not in sys.stdlib_module_names and "-packages" not in file:
            return f" at {file}:{frame.f_lineno}"
    return ""
