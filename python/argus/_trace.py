"""What a watcher found, as plain Python objects. Everything here is already redacted."""

from __future__ import annotations

import dataclasses
import datetime
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from argus import _native

_T = TypeVar("_T")


@dataclass(frozen=True)
class Finding:
    """One detection. Only a `warning` or a `critical` counts as firing."""

    kind: str
    category: str
    severity: str
    node: str | None
    step: int | None
    field: str | None
    message: str
    evidence: dict[str, Any]
    tool: str | None = None
    agent: str | None = None


@dataclass(frozen=True)
class RootCause:
    """The first thing that went wrong. `location` is the tool's or the node's `file:line`."""

    node: str | None
    step: int | None
    field: str | None
    explanation: str
    location: str | None
    source_id: str | None
    tool: str | None = None
    agent: str | None = None


@dataclass(frozen=True)
class Link:
    """One link of the path of blame."""

    node: str | None
    step: int | None
    field: str | None
    message: str


@dataclass(frozen=True)
class Forensics:
    """Why a run failed. `chain` leads from the root cause to the symptom."""

    root_cause: RootCause
    chain: list[Link]
    confidence: float


@dataclass(frozen=True)
class Usage:
    """Tokens spent on models, and the calls that were made. Cached tokens are part of the input."""

    input_tokens: int
    output_tokens: int
    cached_tokens: int = 0
    model_calls: int = 0
    tool_calls: int = 0
    failed_tool_calls: int = 0


@dataclass(frozen=True)
class Review:
    """A model's opinion. `note` says what it could not do, and `usage` what it cost."""

    model: str
    explanation: str | None
    judged_steps: int
    note: str | None
    usage: Usage


@dataclass(frozen=True)
class Replay:
    """Links a replay to the run that it is `of`. Steps before `from_step` are copies.

    If the verdict covers only the start of the run, `ended_early` says why.
    """

    of: str
    from_step: int
    verdict: str
    ended_early: str | None = None


@dataclass(frozen=True)
class Step:
    """One attempt at one node."""

    index: int
    node: str
    status: str
    started_at: str
    duration_ms: float
    location: str | None
    input: Any
    update: Any
    routes: list[str]
    calls: list[dict[str, Any]]
    error: dict[str, Any] | None
    http: list[dict[str, Any]]


def _build(cls: type[_T], data: Mapping[str, Any], first_step: int = 0) -> _T:
    values: dict[str, Any] = {name: data.get(name) for name in cls.__annotations__}
    for name in ("step", "index"):
        if values.get(name) is not None:
            values[name] += first_step
    return cls(**values)


def _total(parts: Sequence[Mapping[str, Any]]) -> Usage:
    return Usage(*(sum(part["usage"][name] for part in parts) for name in Usage.__annotations__))


class Trace:
    """One or more invocations of a graph. Steps are numbered through all of them.

    `id`, `graph`, `thread_id`, `metadata`, `release` and `status` are those of the last invocation.
    """

    def __init__(self, runs: Sequence[_native.Run]) -> None:
        self._runs = list(runs)
        self._heads = [run.summary() for run in runs]
        last = self._heads[-1] if runs else {}
        self.id: str | None = last.get("id")
        self.graph: str | None = last.get("graph")
        self.thread_id: str | None = last.get("thread_id")
        self.metadata: dict[str, Any] = last.get("metadata") or {}
        self.release: str | None = last.get("release")
        self.status: str = last.get("status", "completed")

    def _numbered(self) -> Iterator[tuple[_native.Run, dict[str, Any], int]]:
        first_step = 0
        for run, head in zip(self._runs, self._heads, strict=True):
            yield run, head, first_step
            first_step += head["step_count"]

    @property
    def started_at(self) -> datetime.datetime | None:
        """When the first invocation started."""
        times = [head["started_at"].replace("Z", "+00:00") for head in self._heads]
        return datetime.datetime.fromisoformat(min(times)) if times else None

    @functools.cached_property
    def steps(self) -> list[Step]:
        """Every step, in order of starting."""
        steps = []
        for run, _, first in self._numbered():
            steps += [_build(Step, {**step, "http": []}, first) for step in run.steps()]
            for exchange in run.http():
                steps[first + exchange.pop("step")].http.append(exchange)
        return steps

    @functools.cached_property
    def messages(self) -> list[dict[str, Any]]:
        """The conversation of the last invocation, each message once."""
        return self._runs[-1].messages() if self._runs else []

    @property
    def unread(self) -> list[str]:
        """What was present, and could not be judged."""
        return list(dict.fromkeys(what for head in self._heads for what in head["unread"]))

    @property
    def review(self) -> Review | None:
        """A model's opinion, with its notes and its tokens over every invocation."""
        heads = sorted(self._numbered(), key=lambda part: not part[0].is_failing)
        all_ = [head["review"] for _, head, _ in heads if head["review"]]
        if not all_:
            return None
        notes = dict.fromkeys(review["note"] for review in all_ if review["note"])
        judged = sum(review["judged_steps"] for review in all_)
        model = all_[0]["model"]
        explanation = all_[0]["explanation"]
        return Review(model, explanation, judged, " ".join(notes) or None, _total(all_))

    @property
    def replay(self) -> Replay | None:
        """The original and the verdict, if this is a replay."""
        link = self._heads[-1]["replay"] if self._heads else None
        return _build(Replay, link) if link else None

    @functools.cached_property
    def detections(self) -> list[Finding]:
        """Every finding, the `info` ones included."""
        return [
            _build(Finding, finding, first)
            for _, head, first in self._numbered()
            for finding in head["detections"]
        ]

    @functools.cached_property
    def forensics(self) -> Forensics | None:
        """The explanation of the first invocation that failed."""
        for _, head, first in sorted(self._numbered(), key=lambda part: not part[0].is_failing):
            if found := head["forensics"]:
                chain = [_build(Link, link, first) for link in found["chain"]]
                cause = _build(RootCause, found["root_cause"], first)
                return Forensics(cause, chain, found["confidence"])
        return None

    @property
    def usage(self) -> Usage:
        """The tokens of every model call."""
        return _total(self._heads)

    @property
    def cost_usd(self) -> float | None:
        """What those tokens cost, or None if a model has no price."""
        costs = [head["cost_usd"] for head in self._heads if _total([head]).input_tokens]
        return sum(costs) if costs and None not in costs else None

    @property
    def summary(self) -> str:
        """The verdict in plain English."""
        if not self._runs:
            return "No invocation was recorded."
        failing = [run for run in self._runs if run.is_failing]
        if not failing:
            steps = sum(head["step_count"] for head in self._heads)
            note = f" {self.review.note}" if self.review and self.review.note else ""
            if self.unread:
                note = f" This was not read: {'; '.join(self.unread)}.{note}"
            return f"{self.graph}: {self.status}, no detection fired in {steps} steps.{note}"
        cause = self.forensics.root_cause if self.forensics else None
        where = f" The root cause is at {cause.location}." if cause and cause.location else ""
        share = f"{len(failing)} of {len(self._runs)} runs failed. " if self._runs[1:] else ""
        return f"{self.graph}: {share}{failing[0].verdict()}{where}"

    def to_dict(self) -> dict[str, Any]:
        """The trace as data that `json.dumps` accepts."""
        return {
            "id": self.id,
            "graph": self.graph,
            "thread_id": self.thread_id,
            "metadata": self.metadata,
            "release": self.release,
            "status": self.status,
            "started_at": self.started_at and self.started_at.isoformat(),
            "summary": self.summary,
            "steps": [dict(vars(step)) for step in self.steps],
            "messages": self.messages,
            "unread": self.unread,
            "detections": [dataclasses.asdict(finding) for finding in self.detections],
            "forensics": self.forensics and dataclasses.asdict(self.forensics),
            "usage": dataclasses.asdict(self.usage),
            "cost_usd": self.cost_usd,
            "review": self.review and dataclasses.asdict(self.review),
            "replay": self.replay and dataclasses.asdict(self.replay),
        }

    def __repr__(self) -> str:
        return f"<Trace {self.id}: {self.summary}>"
