"""The runs that only this process knows of, to be stored if it ends without warning."""

from __future__ import annotations

import atexit
import itertools
import os
import time
import weakref
from typing import TYPE_CHECKING

from argus import _log, _outbox, _storage

if TYPE_CHECKING:
    from argus._invocation import Invocation

# A container is killed ten seconds after it is asked to stop.
_LONGEST_SECONDS = 8.0
_LONGEST_FAILURE_SECONDS = 2.0
_invocations: weakref.WeakKeyDictionary[Invocation, None] = weakref.WeakKeyDictionary()


def add(invocation: Invocation) -> None:
    _invocations[invocation] = None


def discard(invocation: Invocation) -> None:
    _invocations.pop(invocation, None)


def exist() -> bool:
    return bool(_invocations) or _outbox.has_runs()


def store(is_ending: bool = True) -> None:
    """Store each run as it stands. One that goes on and ends replaces what is stored here."""
    deadline = time.monotonic() + _LONGEST_SECONDS
    alive = [invocation for reference in _invocations.keyrefs() if (invocation := reference())]
    for config, invocations in itertools.groupby(alive, lambda invocation: invocation.config):
        runs = []
        for invocation in invocations:
            try:
                runs.append(invocation.as_it_stands(is_ending))
            except Exception as error:
                _log.own_fault("storing a run that was stopped", error)
        _storage.save(runs, config)
    if is_ending:
        _outbox.drain(deadline, _LONGEST_FAILURE_SECONDS)


atexit.register(store)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_invocations.clear)
