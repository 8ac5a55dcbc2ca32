"""Has runs stored when SIGTERM or `os._exit` ends the process, which skips `atexit`.

The program must see no difference. `signal.getsignal` and `signal.signal` go on returning its own
handler, that handler is still called, and with none the signal still ends the process.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import contextlib
import functools
import os
import re
import signal
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn, TypeVar

from argus import _log, _native, _unsaved
from argus._config import ArgusConfig

_Unsaved = TypeVar("_Unsaved", bound=_unsaved.Unsaved)
# `signal.signal` calls these, also where it was imported by name.
_set_handler = _signal.signal
_get_handler = _signal.getsignal
_exit = os._exit
_is_installed = False
_watchdog: _native.Watchdog | None = None
# What the program believes the handler of SIGTERM to be, while `_on_sigterm` is.
_programs_handler: Any = None
_postponed: list[tuple[int, FrameType | None]] | None = None
# These end the runs that end with the program, when it leaves by `os._exit`.
before_exit: list[Callable[[], None]] = []


def install(config: ArgusConfig) -> None:
    """Best called from the main thread, which alone can set a Python handler."""
    global _is_installed, _watchdog
    if _is_installed or not (config.enabled and config.persist_state):
        return
    _is_installed = True
    _store_and_exit.__module__ = "os"  # Where pickle will find it.
    os._exit = _store_and_exit
    if os.name != "posix" or _has_native_handler():
        return
    _signal.signal = _set_programs_handler
    _signal.getsignal = _get_programs_handler
    handler = _get_handler(signal.SIGTERM)
    _stand_in()
    can_stand_behind = handler == signal.SIG_DFL or _get_handler(signal.SIGTERM) is _on_sigterm
    if can_stand_behind and not _is_init():
        _watchdog = _native.Watchdog()
        # Otherwise a blocking call would be restarted, and Python's handler would wait for it.
        signal.siginterrupt(signal.SIGTERM, True)
        _direct_watchdog(has_runs=False)
    os.register_at_fork(
        before=lambda: _direct_watchdog(has_runs=False),
        after_in_parent=lambda: _direct_watchdog(_unsaved.exist()),
    )


def protect(unsaved: _Unsaved) -> _Unsaved:
    """Have a run stored if the process is stopped, until `_unsaved.discard`."""
    if unsaved.config.persist_state:
        install(unsaved.config)
        _unsaved.add(unsaved)
        if _watchdog is not None:
            _direct_watchdog(has_runs=True)
        elif _signal.signal is _set_programs_handler:
            _stand_in()
    elif _unsaved.are_all_wanted:
        _unsaved.add(unsaved)
    return unsaved


def _has_native_handler() -> bool:
    """Whether a library has set a handler behind Python's back. It must stay."""
    handler = _get_handler(signal.SIGTERM)
    if handler != signal.SIG_DFL:
        return handler is None
    with contextlib.suppress(OSError):
        if caught := re.search(rb"SigCgt:\s*(\w+)", Path("/proc/self/status").read_bytes()):
            return bool(int(caught[1], 16) >> (signal.SIGTERM - 1) & 1)
    return False


def _is_init() -> bool:
    """A container's first process ignores a signal that it has no handler for."""
    return os.getpid() == 1


def _stand_in() -> None:
    global _programs_handler
    handler = _get_handler(signal.SIGTERM)
    is_main = threading.current_thread() is threading.main_thread()
    if is_main and handler not in (_on_sigterm, signal.SIG_IGN, None):
        _programs_handler = handler
        with contextlib.suppress(ValueError):  # Only the main interpreter may.
            _set_handler(signal.SIGTERM, _on_sigterm)


def _get_programs_handler(number: int) -> Any:
    handler = _get_handler(number)
    return _programs_handler if handler is _on_sigterm else handler


def _set_programs_handler(number: int, handler: Any) -> Any:
    global _programs_handler, _watchdog
    if number != signal.SIGTERM:
        return _set_handler(number, handler)
    previous = _get_programs_handler(number)
    is_default = handler is _signal.SIG_DFL
    is_main = threading.current_thread() is threading.main_thread()
    if (
        _watchdog
        and is_main
        and _get_handler(number) is _on_sigterm
        and (callable(handler) or is_default)
    ):
        # Setting the handler anew would displace the watchdog for good.
        _programs_handler = handler
        signal.siginterrupt(number, True)
        _direct_watchdog(_unsaved.exist())
        return previous
    # A handler often ends by restoring the default and raising the signal again.
    stands_in = callable(handler) or (is_default and _unsaved.exist())
    _set_handler(number, _on_sigterm if stands_in else handler)
    _programs_handler = handler
    if _watchdog is not None:
        _watchdog.stand_aside()
        _watchdog = None
    return previous


def _direct_watchdog(has_runs: bool) -> None:
    if _watchdog is None:
        return
    if callable(_programs_handler):
        _watchdog.stand_aside()
    elif has_runs:
        _watchdog.store_first(_unsaved.store)
    else:
        _watchdog.end_at_once()


@contextlib.contextmanager
def postponed() -> Iterator[None]:
    """Have SIGTERM wait while the main thread holds runs that its handler could not find."""
    global _postponed
    if _postponed is not None or threading.current_thread() is not threading.main_thread():
        yield
        return
    _postponed = []
    try:
        yield
    finally:
        signals, _postponed = _postponed, None
        for number, frame in signals:
            _on_sigterm(number, frame)


def _on_sigterm(number: int, frame: FrameType | None) -> None:
    if _postponed is not None:
        return _postponed.append((number, frame))
    handler = _programs_handler
    is_ending = not callable(handler) and not _is_init()
    try:
        _store(is_ending)
    finally:
        if is_ending:
            _set_handler(number, _signal.SIG_DFL)
            os.kill(os.getpid(), number)
    if callable(handler):
        handler(number, frame)


@functools.wraps(_exit)
def _store_and_exit(status: int) -> NoReturn:
    try:
        with postponed():
            for end_runs in before_exit:
                end_runs()
            _store(is_ending=True)
    finally:
        _exit(status)


def _store(is_ending: bool) -> None:
    try:
        _unsaved.store(is_ending)
    except Exception as error:
        _log.own_fault("storing the runs of a process that was stopped", error)
