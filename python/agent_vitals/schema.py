"""The records that a monitor takes and gives."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from typing import Any, Literal

from argus._native import RawSignals, VitalsSnapshot

__all__ = [
    "HealthState",
    "RawSignals",
    "TemporalMetricsResult",
    "VitalsSnapshot",
]

HealthState = Literal["healthy", "warning", "critical"]


@dataclass(frozen=True)
class TemporalMetricsResult:
    """Trends. CV is variation over five steps, and DM the recent pace over the earlier pace."""

    cv_coverage: float
    cv_findings_rate: float
    dm_coverage: float
    dm_findings: float

    def model_dump(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def model_dump_json(self) -> str:
        return json.dumps(self.model_dump())
