"""Runs the user's validators on a node's real output."""

from __future__ import annotations

import difflib
import logging
from collections.abc import Mapping

from langgraph.graph import START

from argus import _log
from argus._config import Validator
from argus._errors import ConfigError
from argus._failures import text_of
from argus._langgraph.layout import Layout


class Validators:
    def __init__(self, validators: Mapping[str, Validator], layout: Layout) -> None:
        self._by_node: dict[str, Validator] = {}
        self._by_field: dict[str, Validator] = {}
        if not validators:
            return
        nodes = {"*"}
        fields = set()
        for prefix, graph in layout.walk():
            nodes |= {path for n in graph.nodes if n != START for path in (n, prefix + n)}
            fields |= graph.fields
        for key, validator in validators.items():
            if key not in nodes | fields:
                nearest = difflib.get_close_matches(str(key), nodes | fields, n=1, cutoff=0)[0]
                raise ConfigError(
                    f"`validators` in the arguments has the key `{key}`, which is neither a node "
                    f"nor a field of the graph; did you mean `{nearest}`?"
                )
            (self._by_node if key in nodes else self._by_field)[key] = validator

    def __bool__(self) -> bool:
        return bool(self._by_node or self._by_field)

    def check(
        self, path: str, update: Mapping[str, object], is_subgraph: bool, unread: list[str]
    ) -> list[dict[str, str | None]]:
        """A subgraph's update has been checked inside it, so only its own key applies.
        A validator whose verdict makes no sense is added to `unread`."""
        keys = dict.fromkeys([path, path.rpartition("/")[2], *([] if is_subgraph else "*")])
        # Each gets its own copy, so that it cannot change what the graph receives.
        checks: list[tuple[str | None, Validator, object]] = [
            (None, self._by_node[key], dict(update)) for key in keys if key in self._by_node
        ]
        if not is_subgraph:
            checks += [(f, check, update[f]) for f, check in self._by_field.items() if f in update]
        rejections: list[dict[str, str | None]] = []
        for field, check, value in checks:
            try:
                if reason := _objection(check, value):
                    rejections.append({"field": field, "reason": reason})
            except _UnclearVerdict as error:
                unread.append(f"the verdict of a validator for `{field or path}`")
                message = (
                    f"argus: a validator for `{field or path}` returned a tuple of {error}, so it "
                    "checked nothing; return a bool or `(passed, reason)`"
                )
                _log.warn(message, message, level=logging.ERROR)
        return rejections


class _UnclearVerdict(Exception):
    """A mistake in the validator, which says nothing about the run."""


def _objection(validator: Validator, value: object) -> str | None:
    try:
        verdict = validator(value)
        if isinstance(verdict, list) and verdict[1:] and isinstance(verdict[1], str):
            verdict = tuple(verdict) if isinstance(verdict[0], bool) else verdict
        parts: tuple[object, ...] = verdict if isinstance(verdict, tuple) else (verdict, None)
        if len(parts) == 2:
            return None if parts[0] else text_of(parts[1] or f"it returned {parts[0]}")
    except Exception as error:
        return f"it raised {type(error).__name__}: {text_of(error)}"
    raise _UnclearVerdict(len(parts))
