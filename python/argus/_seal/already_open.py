"""Guards the files, databases and workers that a program had before it was sealed.

Using one raises no audit event, so each is found on the heap and given a guard of its own.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import io
import os
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any

from argus._seal import core, sqlite

_HANDING_OVER = "hand work to a thread or process that was there before the replay"
_FILES = (io.BufferedWriter, io.BufferedRandom, io.FileIO)
# For each class, the methods through which all work for someone else passes.
_WORKERS = {
    "queue:Queue": ["put"],
    "concurrent.futures.process:ProcessPoolExecutor": ["submit"],
    "multiprocessing.pool:Pool": ["_check_running"],
    "multiprocessing.queues:Queue": ["put"],
    "multiprocessing.connection:Connection": ["_send_bytes"],
}

_lock = threading.RLock()
# By an object's id and what is guarded: the seals that need the guard, and how to remove it.
_guards: dict[tuple[int, str], tuple[set[core.Seal], Callable[[], None]]] = {}


def is_for_printing(descriptor: int) -> bool:
    printing = {1, 2}
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            printing.add(stream.fileno())  # type: ignore[union-attr]
    return descriptor in printing or os.isatty(descriptor)


def guard(seal: core.Seal) -> Callable[[], None]:
    """Guard all that is open against `seal`, and return the function that undoes it."""
    gc.collect()  # Or else the seal would be blamed when someone else's garbage cleans up.
    heap: dict[type, list[Any]] = {}
    for found in gc.get_objects():
        heap.setdefault(type(found), []).append(found)

    def all_of(*kinds: Any) -> list[Any]:
        return [one for kind, ones in heap.items() if {*kind.__mro__} & {*kinds} for one in ones]

    with _lock:
        for file in _writable(all_of(*_FILES)):
            name = file.name if isinstance(getattr(file, "name", 0), str) else "an open file"
            for method in ("write", "truncate"):
                _add(seal, file, method, functools.partial(_guard_method, f"write to {name}"))
        for text in all_of(io.TextIOWrapper):
            with contextlib.suppress(ValueError):
                if (id(text.buffer), "write") in _guards:
                    _add(seal, text, "write_through", _write_through)
        for name, methods in _WORKERS.items():
            for worker in all_of(_loaded(name)):
                # A stack is a pool of connections, and no queue of work.
                for method in () if _loaded("queue:LifoQueue") in type(worker).__mro__ else methods:
                    _add(seal, worker, method, functools.partial(_guard_method, _HANDING_OVER))
        for connection in all_of(_loaded("sqlite3:Connection")):
            _add(seal, connection, "authorizer", _guard_sqlite)
        for connection in all_of(_loaded("psycopg2.extensions:connection")):
            _add(seal, connection, "cursor_factory", _guard_psycopg2)
    return functools.partial(_release, seal)


def _loaded(name: str) -> object:
    module, _, attribute = name.partition(":")
    return getattr(sys.modules.get(module), attribute, None)


def _writable(files: list[Any]) -> Iterator[Any]:
    """Under a buffer, a raw file may be writing what was put there before the seal."""
    buffered = {id(getattr(file, "raw", None)) for file in files}
    for file in files:
        with contextlib.suppress(AttributeError, OSError, ValueError):  # It is closed, or no file.
            if id(file) not in buffered and file.writable() and not is_for_printing(file.fileno()):
                yield file


def _add(seal: core.Seal, thing: Any, name: str, put_on: Callable[..., Callable[[], None]]) -> None:
    key = id(thing), name
    if key not in _guards:
        seals: set[core.Seal] = set()
        # What is closed, or belongs to another thread, can be neither guarded nor used.
        with contextlib.suppress(Exception):
            _guards[key] = seals, put_on(thing, name, seals)
    if key in _guards:
        _guards[key][0].add(seal)


def _release(seal: core.Seal) -> None:
    with _lock:
        for key, (seals, take_off) in list(_guards.items()):
            seals.discard(seal)
            if not seals:
                del _guards[key]
                with contextlib.suppress(Exception):
                    take_off()


def _guard_method(effect: str, thing: Any, name: str, seals: set[core.Seal]) -> Callable[[], None]:
    method = getattr(thing, name)
    was_own = name in vars(thing)

    def guarded(*args: Any, **kwargs: Any) -> Any:
        if core.current() in seals:
            core.refuse(effect)
        return method(*args, **kwargs)

    setattr(thing, name, guarded)
    return lambda: setattr(thing, name, method) if was_own else delattr(thing, name)


def _write_through(text: Any, *_: object) -> Callable[[], None]:
    """Text must reach the guarded buffer at once, also from a `csv.writer` that is already made."""
    before = text.write_through
    text.reconfigure(write_through=True)
    return lambda: text.reconfigure(write_through=before)


def _guard_sqlite(connection: Any, *_: object) -> Callable[[], None]:
    connection.set_authorizer(functools.partial(sqlite.authorize, (), False))
    # Before Python 3.11, None would deny everything.
    return lambda: connection.set_authorizer(None) if sys.version_info >= (3, 11) else None


def _guard_psycopg2(connection: Any, *_: object) -> Callable[[], None]:
    before = connection.cursor_factory

    def cursor(*args: Any, **kwargs: Any) -> Any:
        core.refuse("use a PostgreSQL database")
        return (before or _loaded("psycopg2.extensions:cursor"))(*args, **kwargs)  # type: ignore[operator]

    connection.cursor_factory = cursor
    return lambda: setattr(connection, "cursor_factory", before)
