"""How a step ended, if there is more to say than the dict that it returned."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from langgraph.errors import ParentCommand
from langgraph.graph import END
from langgraph.types import Command, Send
from pydantic import BaseModel

from argus._langgraph import failures
from argus._langgraph.caught.catches import Catches
from argus._langgraph.layout import Layout
from argus._langgraph.validators import Validators
from argus._native import Step

# LangGraph sets these itself, in each step.
_MANAGED = {"remaining_steps", "is_last_step"}


@dataclass(slots=True)
class Outcome:
    """The native recorder reads its fields, and `argus_core::Step` documents them."""

    step: Step
    status: str = "completed"
    update: Any = None
    goto: list[str] = field(default_factory=list)
    lost_commands: list[str] = field(default_factory=list)
    caught: list[dict[str, object]] | None = None
    error: Mapping[str, object] | None = None
    rejections: list[dict[str, str | None]] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    validating_seconds: float = 0

    def returned(self, output: object) -> None:
        is_several = type(output) in (list, tuple) and any(isinstance(o, Command) for o in output)  # type: ignore[attr-defined]
        if not is_several and not isinstance(output, Command):
            self.update = {} if output is None else output
            return
        self.update = {}
        for part in output if is_several else [output]:  # type: ignore[attr-defined]
            if isinstance(part, Command):
                self.step.route(part.goto, None)
                targets = part.goto if isinstance(part.goto, (list, tuple)) else [part.goto]
                # Work that is only sent out is no choice of successor.
                if not all(isinstance(it, Send) for it in targets):
                    nodes = (it.node if isinstance(it, Send) else it for it in targets)
                    self.goto += (node_name(it, self.step.layout) for it in nodes)
            for key, value in fields_of(part).items():
                is_more = type(value) is list and type(self.update.get(key)) is list
                self.update[key] = self.update[key] + value if is_more else value

    def raised(self, error: BaseException) -> None:
        self.status = failures.status_of(error)
        self.error = failures.describe(error)
        if isinstance(error, ParentCommand):
            self._take_command_for_parent(error.args[0])

    def _take_command_for_parent(self, command: Command[Any]) -> None:
        step = self.step
        self.returned(command)
        self.update = {k: value for k, value in self.update.items() if k not in step.passed_on}
        if command.graph != Command.PARENT and len(step.awaited) > 1:
            self.lost_commands = [by for by, sent in step.awaited if not _has(command, sent)]
        if command.graph == Command.PARENT:
            # Its route and the outer graph's own keys show on the step outside.
            outer = step.outer.layout if step.outer else None
            own = step.layout.fields if step.layout else set()
            theirs = (outer.fields if outer else self.update.keys()) - own
            if step.outer and outer:
                step.outer.passed_on.update(self._state_in_update() - outer.fields)
            self.update = {k: value for k, value in self.update.items() if k not in theirs}
            step.routes.clear()
            self.goto.clear()

    def _state_in_update(self) -> set[str]:
        """The keys of the state, if the update is all of that with some changes."""
        # A tool is sent its call, with the state beside it.
        given = fields_of(self.step.input)
        state = fields_of(given["state"]) if "tool_call" in given and "state" in given else given
        is_whole = len(state) > 1 and state.keys() <= self.update.keys()
        unchanged = {key for key in state if is_whole and self.update[key] is state[key]}
        return unchanged | _MANAGED.intersection(self.update)

    def note_catches(self, catches: Catches | None) -> None:
        step = self.step
        if catches is None or not catches.is_blind:
            writes = step.node.writes if step.node else ()
            self.caught = catches.report(fields_of(self.update), writes) if catches else []
        if step.swallowed:
            self.caught = [*(self.caught or ()), *map(dataclasses.asdict, step.swallowed)]

    def validate(self, validators: Iterable[Validators]) -> None:
        step = self.step
        if self.status != "completed" or step.index is None or step.is_task:
            return
        started = time.perf_counter()
        is_subgraph = step.node is not None and step.node.is_subgraph
        for checks in validators:
            update = fields_of(self.update)
            self.rejections += checks.check(step.path, update, is_subgraph, self.unread)
        self.validating_seconds = time.perf_counter() - started

    def has_routing_fault(self) -> bool:
        step = self.step
        known = {END, *(step.layout.nodes if step.layout else ())}
        has_gone_wrong = self.error or step.router_wrote or not known.issuperset(step.routes)
        return step.node is not None and bool(has_gone_wrong)


def _has(arrived: Command[Any], sent: Command[Any]) -> bool:
    """Whether `arrived` is `sent`, or has been merged from it and others."""
    if isinstance(arrived.goto, list) and isinstance(sent.goto, list) and sent.goto:
        return all(any(one is other for other in arrived.goto) for one in sent.goto)
    return arrived.update is sent.update and arrived.goto is sent.goto


def node_name(target: object, layout: Layout | None) -> str:
    """LangGraph finds a node by how it is formatted, which for an enum is not always its value."""
    written = END if target == END else format(target)
    return next((it for it in (layout.nodes if layout else ()) if format(it) == written), written)


def fields_of(update: Any) -> dict[str, object]:
    if isinstance(update, dict):
        return update
    if isinstance(update, Command):
        return fields_of(update.update)
    if isinstance(update, BaseModel):
        return vars(update)
    if dataclasses.is_dataclass(update):
        return {part.name: getattr(update, part.name) for part in dataclasses.fields(update)}
    is_pairs = type(update) in (list, tuple) and all(
        type(p) is tuple and len(p) == 2 for p in update
    )
    return dict(update) if is_pairs else {}
