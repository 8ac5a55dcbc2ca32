"""One attempt at a node, from the callback that starts it to the one that ends it."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from langgraph.errors import ParentCommand
from langgraph.graph import END, START
from langgraph.types import Command, Send
from pydantic import BaseModel

from argus._invocation import Invocation
from argus._langgraph import failures
from argus._langgraph.caught.catches import Catches, Cause
from argus._langgraph.layout import Layout, Node
from argus._langgraph.validators import Validators

# LangGraph sets these itself, in each step.
_MANAGED = {"remaining_steps", "is_last_step"}


@dataclass(slots=True)
class Step:
    """The native recorder reads its fields, and `argus_core::Step` documents them."""

    name: str
    path: str
    layout: Layout | None
    node: Node | None
    round: int
    ancestors: list[int]
    outer: Step | None
    input: object
    # Where LangGraph has it in its own plan, and the keys that its graph has been offered.
    position: object
    offered: set[str]
    location: str | None = None
    index: int | None = None
    status: str = "completed"
    update: Any = None
    routes: list[str] = field(default_factory=list)
    goto: list[str] = field(default_factory=list)
    # What its routers assigned to their input.
    router_wrote: dict[str, object] = field(default_factory=dict)
    withheld: list[str] = field(default_factory=list)
    defaulted: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    withheld_from_router: list[str] = field(default_factory=list)
    # The commands that tools inside it have sent to its graph, with the names of those tools.
    awaited: list[tuple[str, Command[Any]]] = field(default_factory=list)
    lost_commands: list[str] = field(default_factory=list)
    caught: list[dict[str, object]] | None = None
    is_task: bool = False
    error: Mapping[str, object] | None = None
    rejections: list[dict[str, str | None]] = field(default_factory=list)
    # The pauses that its tools caught.
    swallowed: list[Cause] = field(default_factory=list)
    # A subgraph's own keys, which came out only because a handoff sent the whole of its state.
    passed_on: set[str] = field(default_factory=set)

    def begin(self, invocation: Invocation) -> bool:
        """Return False if the run is to halt instead."""
        graph = self.layout.native if self.layout else None
        if withheld := self._withheld_from(given := fields_of(self.input)):
            self.withheld = withheld
            self.defaulted = sorted(keys_given(given) - self.offered)
        with invocation.lock:
            if invocation.recording is None:
                return True
            self.index = invocation.recording.begin_step(self, graph)
            invocation.last_step += self.index is not None
        return self.index is not None

    def is_entrypoint(self) -> bool:
        return self.layout is None and self.outer is None and self.name != START

    def has_router(self, name: str | None) -> bool:
        return self.node is not None and name in self.node.path_maps

    def route(self, choice: object, path_map: Mapping[Any, str] | None) -> None:
        for target in choice if isinstance(choice, (list, tuple)) else [choice]:
            if isinstance(target, Send):
                self.routes.append(target.node)
            elif path_map is None:
                self.routes.append(END if target == END else format(target))
            elif target in path_map:
                self.routes.append(path_map[target])

    def _withheld_from(self, given: Mapping[str, object]) -> list[str]:
        if self.layout is None or not given:
            return []
        return sorted(self.offered - given.keys() - self.layout.ephemeral)

    def note_router(self, state: object, before: Mapping[str, object]) -> None:
        """LangGraph throws away what a router assigned to its input."""
        self.withheld_from_router += self._withheld_from(before)
        for key, value in fields_of(state).items():
            if key not in before or before[key] is not value:
                self.router_wrote[key] = value

    def note_catches(self, catches: Catches | None) -> None:
        if catches is None or not catches.is_blind:
            writes = self.node.writes if self.node else ()
            self.caught = catches.report(fields_of(self.update), writes) if catches else []
        if self.swallowed:
            self.caught = [*(self.caught or ()), *map(dataclasses.asdict, self.swallowed)]

    def returned(self, output: object) -> None:
        is_several = type(output) in (list, tuple) and any(isinstance(o, Command) for o in output)  # type: ignore[attr-defined]
        if not is_several and not isinstance(output, Command):
            self.update = {} if output is None else output
            return
        self.update = {}
        for part in output if is_several else [output]:  # type: ignore[attr-defined]
            if isinstance(part, Command):
                self.route(part.goto, None)
                targets = part.goto if isinstance(part.goto, (list, tuple)) else [part.goto]
                # Work that is only sent out is no choice of successor.
                if not all(isinstance(it, Send) for it in targets):
                    self.goto += (format(it.node if isinstance(it, Send) else it) for it in targets)
                part = part.update
            for key, value in fields_of(part).items():
                is_more = type(value) is list and type(self.update.get(key)) is list
                self.update[key] = self.update[key] + value if is_more else value

    def raised(self, error: BaseException) -> None:
        self.status = failures.status_of(error)
        self.error = failures.describe(error)
        if isinstance(error, ParentCommand):
            command = error.args[0]
            self.returned(command)
            self.update = {k: value for k, value in self.update.items() if k not in self.passed_on}
            if command.graph != Command.PARENT and len(self.awaited) > 1:
                self.lost_commands = [by for by, sent in self.awaited if not _has(command, sent)]
            if command.graph == Command.PARENT:
                # Its route and the outer graph's own keys show on the step outside.
                outer = self.outer and self.outer.layout
                own = self.layout.fields if self.layout else set()
                theirs = (outer.fields if outer else self.update.keys()) - own
                if self.outer and outer:
                    self.outer.passed_on |= self._state_in_update() - outer.fields
                self.update = {k: value for k, value in self.update.items() if k not in theirs}
                self.routes.clear()
                self.goto.clear()

    def _state_in_update(self) -> set[str]:
        """The keys of the state, if the update is all of that with some changes."""
        # A tool is sent its call, with the state beside it.
        given = fields_of(self.input)
        state = fields_of(given["state"]) if "tool_call" in given and "state" in given else given
        is_whole = len(state) > 1 and state.keys() <= self.update.keys()
        unchanged = {key for key in state if is_whole and self.update[key] is state[key]}
        return unchanged | _MANAGED.intersection(self.update)

    def end(self, invocation: Invocation, validators: list[Validators]) -> None:
        if self.name == START:
            self._begin_if_entry_failed(invocation)
        if self.index is None:
            return
        started = time.perf_counter()
        unread: list[str] = []
        if self.status == "completed" and self.name != START:
            update = fields_of(self.update)
            if self.layout:
                self.offered |= keys_given(update) & self.layout.fields
            for checks in validators if not self.is_task else ():
                is_subgraph = self.node is not None and self.node.is_subgraph
                self.rejections += checks.check(self.path, update, is_subgraph, unread)
        with invocation.lock:
            if invocation.recording is not None:
                own_ms = (time.perf_counter() - started) * 1000
                invocation.recording.end_step(self.index, self, own_ms)
                for what in unread:
                    invocation.recording.note_unread(what)

    def _begin_if_entry_failed(self, invocation: Invocation) -> None:
        """The entry point is no node of the user's, and is a step only if its router went wrong."""
        known = {END, *(self.layout.nodes if self.layout else ())}
        has_gone_wrong = self.error or self.router_wrote or not known.issuperset(self.routes)
        if self.node is not None and has_gone_wrong:
            self.update = {}
            self.begin(invocation)


def _has(arrived: Command[Any], sent: Command[Any]) -> bool:
    """Whether `arrived` is `sent`, or has been merged from it and others."""
    if isinstance(arrived.goto, list) and isinstance(sent.goto, list) and sent.goto:
        return all(any(one is other for other in arrived.goto) for one in sent.goto)
    return arrived.update is sent.update and arrived.goto is sent.goto


def keys_given(state: object) -> set[str]:
    fields = fields_of(state.update if isinstance(state, Command) else state).items()
    return {key for key, value in fields if type(key) is str and value is not None}


def fields_of(update: Any) -> Mapping[str, object]:
    if isinstance(update, dict):
        return update
    if isinstance(update, BaseModel):
        return vars(update)
    if dataclasses.is_dataclass(update):
        return {part.name: getattr(update, part.name) for part in dataclasses.fields(update)}
    is_pairs = type(update) in (list, tuple) and all(
        type(p) is tuple and len(p) == 2 for p in update
    )
    return dict(update) if is_pairs else {}
