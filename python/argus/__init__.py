"""Watch an agent, catch its silent failures, and name the tool or node that caused them."""

from argus._anywhere import instrument, record
from argus._config import ArgusConfig
from argus._errors import (
    ArgusError,
    ConfigError,
    DetectionError,
    Halted,
    ReplayError,
    WatcherStateError,
)
from argus._losses import dropped_runs
from argus._native import VERSION as __version__
from argus._questions import compare, label, runs, stats, thread
from argus._replay import replay
from argus._service import flush, watch
from argus._trace import Finding, Forensics, Link, Replay, Review, RootCause, Step, Trace, Usage
from argus._watcher import ArgusWatcher

__all__ = [
    "ArgusConfig",
    "ArgusError",
    "ArgusWatcher",
    "ConfigError",
    "DetectionError",
    "Finding",
    "Forensics",
    "Halted",
    "Link",
    "Replay",
    "ReplayError",
    "Review",
    "RootCause",
    "Step",
    "Trace",
    "Usage",
    "WatcherStateError",
    "__version__",
    "compare",
    "dropped_runs",
    "flush",
    "instrument",
    "label",
    "record",
    "replay",
    "runs",
    "stats",
    "thread",
    "watch",
]
