"""Works out where a replay starts: the state there, and the nodes that were about to run."""

from __future__ import annotations

import contextlib
import difflib
import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph._internal._typing import MISSING
from langgraph.channels import BinaryOperatorAggregate, Topic
from langgraph.graph import START
from langgraph.graph.message import add_messages
from langgraph.types import Command, Overwrite, Send

from argus import _native
from argus._errors import ReplayError
from argus._replay.revive import Lost, revive

Step = dict[str, Any]


def _fields(value: Any) -> Mapping[str, Any]:
    data = value[1] if isinstance(value, tuple) else value
    return data if isinstance(data, dict) else {}


def _write(name: str, channel: Any, value: object) -> tuple[str, object]:
    return name, Overwrite(value) if isinstance(channel, BinaryOperatorAggregate) else value


def _gist(value: object) -> object:
    """A value without the ids that a reducer makes up for messages."""
    if isinstance(value, BaseMessage):
        return value.type, value.content, getattr(value, "tool_calls", None)
    return [_gist(item) for item in value] if isinstance(value, list) else value


class Start:
    def __init__(self, run: _native.Run, builder: Any, from_node: str | int | None) -> None:
        self._builder = builder
        self._summary = run.summary()
        self._input, self.recipe, self.steps = run.typed()
        self.recipe = self.recipe or {}
        self._sent = set(self.recipe.get("sent", ()))
        self._top = [step for step in self.steps if not step["ancestors"]]
        self._is_resume = self._input is None or (
            isinstance(self._input, tuple) and self._input[0] == "langgraph.types:Command"
        )
        self.is_entry = from_node is None and not self._is_resume
        chosen = self._top[:1] if from_node is None else [self._choose(from_node)]
        self._round = self._first_attempt(chosen[0])["round"] if chosen else 0
        self._running = [step for step in self._top if step["round"] == self._round]
        self._before = [step for step in self._top if step["round"] < self._round]
        self.index: int = self._running[0]["index"] if self._running else 0

    def _choose(self, wanted: str | int) -> Step:
        """The visit that is to blame, or else the first. Inside a subgraph, its outer step."""
        visits = [s for s in self.steps if wanted in (s["node"], s["node"].rpartition("/")[2])]
        visits = visits or [s for s in self.steps if str(s["index"]) == str(wanted)]
        if not visits:
            nodes = ", ".join(dict.fromkeys(step["node"] for step in self.steps))
            raise ReplayError(f"the run never reached `{wanted}`; start at one of: {nodes}")
        cause = (self._summary["forensics"] or {}).get("root_cause", {}).get("step")
        blamed = [
            cause,
            *(f["step"] for f in self._summary["detections"] if f["severity"] != "info"),
        ]
        step = next((s for index in blamed for s in visits if s["index"] == index), visits[0])
        return self.steps[step["ancestors"][0]] if step["ancestors"] else step

    def _first_attempt(self, step: Step) -> Step:
        for earlier in reversed(self._top[: self._top.index(step)]):
            if earlier["node"] == step["node"] and earlier["round"] < step["round"]:
                if earlier["status"] != "interrupted":
                    break
                step = earlier
        return step

    def command(self, patches: dict[str, object]) -> Command[Any]:
        """The input that puts a new thread where the original stood."""
        channels = self._builder.channels
        for name in patches.keys() - channels.keys():
            nearest = difflib.get_close_matches(name, channels, n=1, cutoff=0)[0]
            raise ReplayError(f"the state has no field `{name}`; did you mean `{nearest}`?")
        lost: dict[str, Lost] = {}
        writes: list[tuple[str, object]] = []
        for name, channel in channels.items():
            try:
                value = patches.get(name)
                if name not in patches:
                    value = self._value_of(name, self._before, self._running)
            except Lost as why:
                lost[name] = why
                continue
            if name in patches and getattr(channel, "operator", None) is add_messages:
                value = add_messages([], value)
            if value is not MISSING:
                writes.append(_write(name, channel, value))
        goto = [] if self.is_entry else [*self._targets(patches, lost), *self._deferred()]
        if lost:
            fields = ", ".join(f"`{name}` ({why})" for name, why in lost.items())
            raise ReplayError(f"the stored state is not whole; supply {fields} with --set or set=")
        entry = [(START, {})] if self.is_entry else self._joins()
        return Command(update=[*writes, *entry], goto=goto)

    def edits(self, step: Step) -> list[tuple[str, object]]:
        """The writes that a person made to the state in the pause before `step`."""
        before = [earlier for earlier in self._top if earlier["round"] < step["round"]]
        writes: list[tuple[str, object]] = []
        for name, channel in self._builder.channels.items():
            if not before and (self._is_resume or name not in _fields(self._input)):
                continue  # Nothing tells what the field held before the pause.
            with contextlib.suppress(Lost):
                seen = self._value_of(name, before, [step])
                left = self._value_of(name, before, [])
                is_known = before or not isinstance(channel, BinaryOperatorAggregate)
                if is_known and seen is not MISSING and _gist(seen) != _gist(left):
                    writes.append(_write(name, channel, seen))
        return writes

    def _value_of(self, name: str, before: list[Step], running: list[Step]) -> object:
        """What a step last saw of a field, and today's reducer applied to the updates since."""
        channel = self._builder.channels[name]
        readers = (s for s in reversed(before + running) if s["index"] not in self._sent)
        reader = next((step for step in readers if name in _fields(step["input"])), None)
        later = [s for s in before if not reader or s["round"] >= reader["round"]]
        rounds = [
            [_fields(s["update"]) for s in steps if s["status"] == "completed"]
            for _, steps in itertools.groupby(later, key=lambda step: step["round"])
        ]
        if reader is None and not self._is_resume:
            rounds.insert(0, [_fields(self._input)])
        updates = [[u[name] for u in written if name in u] for written in rounds]
        updates = [written for written in updates if written]
        if updates and not isinstance(channel, (BinaryOperatorAggregate, Topic)):
            return revive(updates[-1][-1])
        restored = channel.from_checkpoint(
            revive(_fields(reader["input"])[name]) if reader else MISSING
        )
        for written in updates:
            restored.update(revive(written))
        return restored.get() if (reader or updates) and restored.is_available() else MISSING

    def _targets(self, patches: dict[str, object], lost: dict[str, Lost]) -> Iterator[str | Send]:
        for position, step in enumerate(self._running):
            node = step["node"]
            given = step["input"]
            if node not in self._builder.nodes:
                raise ReplayError(
                    f"the graph has changed: it has no node `{node}`, where the replay would "
                    f"start; it has {', '.join(self._builder.nodes)}. Start earlier"
                )
            later = self._running[position + 1 :]
            if step["error"] and any((s["node"], s["input"]) == (node, given) for s in later):
                continue  # An attempt that was retried.
            if step["index"] not in self._sent:
                yield from () if self._builder.nodes[node].defer else [node]
                continue
            if isinstance(given, dict):
                given = {key: None if key in patches else part for key, part in given.items()}
            try:
                payload = revive(given)
            except Lost as why:
                lost.setdefault(f"what was sent to {node}", why)
                continue
            if isinstance(given, dict):
                payload.update({key: patches[key] for key in patches.keys() & given.keys()})
            yield Send(node, payload)

    def _since_last(self, node: str) -> list[Step]:
        """The steps that completed since `node` last ran."""
        if any(step["node"] == node for step in self._running):
            return []
        steps = itertools.takewhile(lambda step: step["node"] != node, reversed(self._before))
        return [step for step in steps if step["status"] == "completed"]

    def _joins(self) -> list[tuple[str, object]]:
        """The branches that have already arrived at a node which waits for several."""
        return [
            (f"join:{'+'.join(sources)}:{target}", source)
            for sources, target in self._builder.waiting_edges
            for source in {step["node"] for step in self._since_last(target)} & set(sources)
        ]

    def released(self) -> dict[str, object]:
        """The channels of deferred nodes whose turn has come, which no command can set."""
        nodes = [] if self.is_entry else [step["node"] for step in self._running]
        return {f"branch:to:{n}": (START, True) for n in nodes if self._builder.nodes[n].defer}

    def _deferred(self) -> Iterator[str]:
        for name, spec in self._builder.nodes.items():
            steps = self._since_last(name) if spec.defer else []
            if any(name in s["routes"] or (s["node"], name) in self._builder.edges for s in steps):
                yield name
