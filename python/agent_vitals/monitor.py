from __future__ import annotations

import logging
import os
import uuid
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from agent_vitals.adapters import SignalAdapter
from agent_vitals.config import VitalsConfig
from agent_vitals.exceptions import AdapterError
from agent_vitals.export import VitalsExporter
from agent_vitals.schema import RawSignals, VitalsSnapshot
from argus import _native

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["AgentVitals"]

_logger = logging.getLogger("agent_vitals")
_FAULTS = ("loop", "stuck", "thrash", "runaway_cost", "confabulation")

# Under `argus run`: makes the exporter that records each attempt at a mission as a run.
_recorder: Callable[[], VitalsExporter] | None = None


class AgentVitals(_native.Monitor):
    """Judges one agent's run from the counters that `step` is given.

    With no `config`, settings come from `VITALS_*`. `framework` is accepted and has no effect.
    """

    def __init__(
        self,
        *,
        config: VitalsConfig | None = None,
        workflow_type: str = "unknown",
        mission_id: str = "default",
        run_id: str | None = None,
        adapter: SignalAdapter | None = None,
        exporters: Iterable[VitalsExporter] | None = None,
        framework: str | None = None,
    ) -> None:
        self._config = config or VitalsConfig.from_env()
        self._workflow_type = workflow_type
        self._adapter = adapter
        self._mission_id = _text(mission_id)
        self._exporters = [*(exporters or ()), *([_recorder()] if _recorder else [])]
        self._failing: set[int] = set()
        self._begin_run(run_id)

    @classmethod
    def from_yaml(cls, path: str | os.PathLike[str], **options: Any) -> Self:
        """A monitor with the settings in a YAML file, under `VITALS_*`."""
        return cls(config=VitalsConfig.from_yaml(path), **options)

    def _begin_run(self, run_id: str | None) -> None:
        self._run_id = _text(run_id or uuid.uuid4())
        thresholds = self._config._thresholds(self._workflow_type)
        size = self._config.history_size
        self._begin(thresholds, self._mission_id, self._run_id, size, bool(self._exporters))

    @property
    def config(self) -> VitalsConfig:
        return self._config

    @property
    def mission_id(self) -> str:
        return self._mission_id

    @property
    def run_id(self) -> str:
        return self._run_id

    def step_from_state(
        self, state: Mapping[str, Any], *, output_text: str | None = None
    ) -> VitalsSnapshot:
        """Like `step`, with the signals that the adapter finds in `state`."""
        if self._adapter is None:
            raise AdapterError("step_from_state needs AgentVitals(adapter=...)")
        name = type(self._adapter).__name__
        try:
            signals = self._adapter.extract(state)
        except Exception as error:
            raise AdapterError(f"{name} could not read the state: {error}") from error
        if not isinstance(signals, RawSignals):
            raise AdapterError(f"{name}.extract must return RawSignals")
        return self.step_from_signals(signals, output_text=output_text)

    def summary(self) -> dict[str, Any]:
        """The whole run, however much of it `history` still holds."""
        first = dict(self._first_seen())
        detected = {f"any_{fault}_detected": fault in first for fault in _FAULTS}
        detected["any_stuck_detected"] |= "runaway_cost" in first  # As in a snapshot.
        return {
            "mission_id": self._mission_id,
            "run_id": self._run_id,
            "total_steps": self.loop_index,
            "health_state": self.health_state,
            **detected,
            "first_detection_at": min(first.values(), default=None),
        }

    def reset(self) -> None:
        """Begin a new run with a new id. Exporters are flushed, and keep working."""
        self._tell_exporters("flush")
        self._begin_run(None)

    def __getstate__(self) -> tuple[dict[str, Any], list[VitalsSnapshot], object]:
        return vars(self), self.history, (self.loop_index, self._first_seen())

    def __setstate__(self, state: tuple[dict[str, Any], list[VitalsSnapshot], Any]) -> None:
        """A copy rebuilds its evidence from `history`."""
        attributes, history, (loop_index, first_seen) = state
        vars(self).update(attributes, _exporters=[])
        self._begin_run(attributes["_run_id"])
        for snapshot in history:
            self._step_again(snapshot)
        self._exporters = attributes["_exporters"]
        self._resume(history, loop_index, first_seen, bool(self._exporters))

    def _export(self, snapshot: VitalsSnapshot) -> None:
        self._tell_exporters("export", snapshot)

    def _tell_exporters(self, method: str, *args: object) -> None:
        for position, exporter in enumerate(self._exporters):
            try:
                if args or hasattr(exporter, method):
                    getattr(exporter, method)(*args)
            except Exception as error:
                if position not in self._failing:
                    name = type(exporter).__name__
                    _logger.warning("agent_vitals: %s.%s failed: %r", name, method, error)
                self._failing.add(position)
            else:
                if args:
                    self._failing.discard(position)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._tell_exporters("flush")
        self._tell_exporters("close")


def _text(identifier: object) -> str:
    return str(identifier).encode(errors="backslashreplace").decode()
