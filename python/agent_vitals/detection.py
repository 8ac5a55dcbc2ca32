"""Verdicts as plain records."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields

from agent_vitals.config import VitalsConfig
from agent_vitals.monitor import AgentVitals
from agent_vitals.schema import VitalsSnapshot

__all__ = ["LoopDetectionResult", "StopRuleSignals", "derive_stop_signals", "detect_loop"]


@dataclass(frozen=True)
class LoopDetectionResult:
    """The loop and stuck fields of a snapshot."""

    loop_detected: bool = False
    loop_confidence: float = 0.0
    loop_trigger: str | None = None
    stuck_detected: bool = False
    stuck_confidence: float = 0.0
    stuck_trigger: str | None = None


@dataclass(frozen=True)
class StopRuleSignals:
    """Which detectors fired."""

    loop_detected: bool = False
    stuck_detected: bool = False
    thrash_detected: bool = False
    runaway_cost_detected: bool = False
    confabulation_detected: bool = False

    @property
    def any_failure(self) -> bool:
        return any(vars(self).values())

    def triggers(self) -> tuple[str, ...]:
        """The names of those that fired, such as `("loop", "thrash")`."""
        return tuple(name.removesuffix("_detected") for name, fired in vars(self).items() if fired)


def detect_loop(
    snapshot: VitalsSnapshot,
    history: Iterable[VitalsSnapshot] | None = None,
    *,
    config: VitalsConfig | None = None,
    workflow_type: str = "unknown",
) -> LoopDetectionResult:
    """Judge `snapshot` afresh, as the step after `history`."""
    monitor = AgentVitals(config=config, workflow_type=workflow_type)
    earlier = list(history or ())
    for step in earlier[:-1] if earlier[-1:] == [snapshot] else earlier:
        monitor._step_again(step)
    verdict = monitor._step_again(snapshot).to_dict()
    return LoopDetectionResult(*(verdict[field.name] for field in fields(LoopDetectionResult)))


def derive_stop_signals(
    snapshot: VitalsSnapshot,
    *,
    thrash_error_threshold: int = 1,
    runaway_trigger: str = "burn_rate_anomaly",
) -> StopRuleSignals:
    """Say which detectors fired. Thrash also needs `thrash_error_threshold` errors in all."""
    found = snapshot.to_dict()
    return StopRuleSignals(
        found["loop_detected"],
        found["stuck_detected"],
        found["thrash_detected"] and found["signals"]["error_count"] >= thrash_error_threshold,
        found["runaway_cost_detected"] or found["stuck_trigger"] == runaway_trigger,
        found["confabulation_detected"],
    )
