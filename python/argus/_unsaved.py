"""The runs that only this process knows of, to be stored if it ends without warning."""

from __future__ import annotations

import atexit
import itertools
import os
import time
import weakref
from typing import Protocol

from argus import _log, _native, _outbox, _storage
from argus._config import ArgusConfig

# A container is killed ten seconds after it is asked to stop.
_LONGEST_SECONDS = 6.0


class Unsaved(Protocol):
    @property
    def config(self) -> ArgusConfig: ...

    def as_it_stands(self, is_last_chance: bool) -> _native.Run | list[_native.Run]: ...


_all: weakref.WeakKeyDictionary[Unsaved, None] = weakref.WeakKeyDictionary()
# A replay needs its open runs, although it stores none.
are_all_wanted = False


def add(unsaved: Unsaved) -> None:
    _all[unsaved] = None


def discard(unsaved: Unsaved) -> None:
    _all.pop(unsaved, None)


def exist() -> bool:
    return bool(_all) or _outbox.has_runs()


def all_alive() -> list[Unsaved]:
    return [unsaved for reference in _all.keyrefs() if (unsaved := reference())]


def store(is_ending: bool = True) -> None:
    """Store each run as it stands. One that goes on and ends replaces what is stored here."""
    deadline = time.monotonic() + _LONGEST_SECONDS
    for config, group in itertools.groupby(all_alive(), lambda unsaved: unsaved.config):
        runs: list[_native.Run] = []
        for unsaved in group:
            try:
                found = unsaved.as_it_stands(is_ending)
                runs += found if isinstance(found, list) else [found]
            except Exception as error:
                _log.own_fault("storing a run that was stopped", error)
        _storage.save(runs, config)
    if is_ending:
        _outbox.close(deadline)


atexit.register(store)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_all.clear)
