"""Records each attempt at an `AgentVitals` mission as a run, under `argus run`."""

from __future__ import annotations

import atexit
import json
import os
from collections.abc import Callable
from typing import Any

from argus import _invocation, _native, _stopping
from argus._config import ArgusConfig


class Mission:
    """The snapshots of one attempt."""

    def __init__(self, config: ArgusConfig) -> None:
        self.config = config
        self.lines: list[str] = []
        self._run: _native.Run | None = None

    def as_it_stands(self, is_last_chance: bool) -> _native.Run:
        if self._run is not None:
            return self._run
        [run] = self.config._watch.analyse("\n".join(self.lines))
        if is_last_chance:
            self._run = run
            for observe in _invocation.observers:
                observe(run, self.config)
        return run


_open: dict[tuple[str, str], Mission] = {}
_config: ArgusConfig
_ended: Callable[[Mission, _native.Run], object]


class _Exporter:
    """It holds only ids, so that a monitor can still be copied and pickled."""

    def __init__(self) -> None:
        self._ids = "", ""

    def export(self, snapshot: _native.VitalsSnapshot) -> None:
        self._ids = snapshot.mission_id, snapshot.run_id
        mission = _open.get(self._ids) or Mission(_config)
        mission.lines.append(json.dumps(snapshot.to_dict()))
        if self._ids not in _open:
            _open[self._ids] = _stopping.protect(mission)

    def flush(self) -> None:
        """A monitor calls this when it is reset, or its `with` block ends."""
        _end(self._ids)

    def close(self) -> None:
        _end(self._ids)


def _end(ids: tuple[str, str]) -> None:
    if mission := _open.pop(ids, None):
        _ended(mission, mission.as_it_stands(is_last_chance=True))


def record_all(
    monitor: Any, config: ArgusConfig, ended: Callable[[Mission, _native.Run], object]
) -> None:
    global _config, _ended
    _config = config
    _ended = ended
    monitor._recorder = _Exporter
    atexit.register(_end_all)


def _end_all() -> None:
    for ids in list(_open):
        _end(ids)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_open.clear)
