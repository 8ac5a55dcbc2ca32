"""A Python process under `argus replay ID -- COMMAND`, sealed from before its first line."""

from __future__ import annotations

import json
import os
import sys
import threading

from argus import _invocation, _native, _process, _run, _unsaved
from argus._config import ArgusConfig
from argus._replay.handover import Handover
from argus._seal import lifted, seal_process


def start() -> None:
    handover = Handover()
    _carry_options_over(handover.original)
    _unsaved.are_all_wanted = True
    _run.follow()
    _invocation.observers.append(handover.give)
    seal = handover.seal
    ending = threading.Lock()

    def end(why: str) -> None:
        with ending, lifted():
            _give_open_runs(handover)
            handover.stop(why)

    seal.covers_program = True
    seal.playback = handover.playback(0)
    seal.when_stopped = end
    # Cached bytecode can hide an edit that was made within the same second.
    sys.dont_write_bytecode = True
    seal_process(seal)


def _carry_options_over(original: _native.Run) -> None:
    recipe = original.typed()[1] or {}
    for name in filter(recipe.__contains__, _invocation.REPLAYED_OPTIONS):
        value = recipe[name]
        if name == "redact_keys":
            value = [*value, *ArgusConfig().redact_keys]
        os.environ[f"ARGUS_{name.upper()}"] = json.dumps(value)


def _give_open_runs(handover: Handover) -> None:
    if _process.current is not None:
        if error := _process.uncaught_error():
            _process.current.stop(error)
        _process.current.collector.end(_native.Wire.take_answered)
    for unsaved in _unsaved.all_alive():
        found = unsaved.as_it_stands(False)
        for run in found if isinstance(found, list) else [found]:
            handover.give(run, unsaved.config)
