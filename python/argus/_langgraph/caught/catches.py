"""What is known of the exceptions that one step or one tool call has caught."""

from __future__ import annotations

import dataclasses
import types
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

# The first four are `argus_core::Fallback`. A flag only says that something went wrong.
Kind = Literal["made_up", "text", "derived", "unfilled", "flag"]
_MOST_CAUSES = 50


@dataclass(eq=False, slots=True)
class Cause:
    """One exception or failed request. `argus_core::Caught` documents the fields."""

    name: str
    place: str
    is_pause: bool = False
    is_expected: bool = False
    attempt: str = ""
    # Whether the code went on to test for it, or did the job another way.
    is_dealt_with: bool = False


@dataclass(frozen=True, slots=True)
class Mark:
    cause: Cause
    kind: Kind

    def as_kind(self, kind: Kind) -> Mark:
        return dataclasses.replace(self, kind=kind)


# What a failure has left in a value: under some of its keys, or under None for the whole of it.
Marks = dict[str | None, Mark]


@dataclass(eq=False, slots=True)
class Catches:
    # The function whose return value is the result.
    entry: types.CodeType
    causes: list[Cause] = field(default_factory=list)
    result: Marks = field(default_factory=dict)
    # The ids of the frames that are being followed, and how many of their lines have run.
    frames: set[int] = field(default_factory=set)
    lines: int = 0
    # Whether the code was out of view, for all or part of the time.
    is_blind: bool = False
    is_over: bool = False
    # The steps that keep its thread's trace function on.
    traced_with: set[Catches] = field(default_factory=set, repr=False)

    def add(self, cause: Cause) -> None:
        self.causes = [*self.causes[1 - _MOST_CAUSES :], cause]

    def failure(self) -> Cause | None:
        """The failure that the whole result stands in for."""
        marks = (mark for mark in self.result.values() if mark.kind in ("made_up", "text"))
        causes = (mark.cause for mark in marks if not mark.cause.is_expected)
        return next((it for it in causes if not (it.is_dealt_with or it.is_pause)), None)

    def report(self, returned: Collection[str], writes: Collection[str]) -> list[dict[str, object]]:
        """As `argus_core::Caught`, for a node that has `returned` some of the keys it `writes`."""
        marks = {key: mark for key, mark in self.result.items() if key is not None}
        if whole := self.result.get(None):
            marks = dict.fromkeys(returned, whole) | marks
            marks = marks or dict.fromkeys(sorted(writes), whole.as_kind("unfilled"))
        reports: list[dict[str, object]] = []
        for cause in self.causes:
            kinds = {key: mark.kind for key, mark in marks.items() if mark.cause is cause}
            if cause.is_pause or not cause.is_dealt_with:
                fallbacks = {key: kind for key, kind in kinds.items() if kind != "flag"}
                flags = [key for key in kinds if key not in fallbacks]
                reports.append(dataclasses.asdict(cause) | {"fallbacks": fallbacks, "flags": flags})
        return reports
