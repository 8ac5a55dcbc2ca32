"""Four numbers a step tell whether an agent is looping, stuck, thrashing or burning tokens."""

from agent_vitals.config import VitalsConfig, get_vitals_config
from agent_vitals.detection import (
    LoopDetectionResult,
    StopRuleSignals,
    derive_stop_signals,
    detect_loop,
)
from agent_vitals.exceptions import (
    AdapterError,
    BacktestError,
    ConfigurationError,
    ExportError,
    SignalError,
    VitalsError,
)
from agent_vitals.export import JSONLExporter, VitalsExporter
from agent_vitals.monitor import AgentVitals
from agent_vitals.schema import (
    HealthState,
    RawSignals,
    TemporalMetricsResult,
    VitalsSnapshot,
)
from argus._native import VERSION as __version__

__all__ = [
    "AdapterError",
    "AgentVitals",
    "BacktestError",
    "ConfigurationError",
    "ExportError",
    "HealthState",
    "JSONLExporter",
    "LoopDetectionResult",
    "RawSignals",
    "SignalError",
    "StopRuleSignals",
    "TemporalMetricsResult",
    "VitalsConfig",
    "VitalsError",
    "VitalsExporter",
    "VitalsSnapshot",
    "__version__",
    "derive_stop_signals",
    "detect_loop",
    "get_vitals_config",
]
