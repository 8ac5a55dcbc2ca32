"""Describes a graph to the detectors: its fields, its nodes and its edges."""

from __future__ import annotations

import os
import types
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from langgraph.graph import START
from langgraph.pregel import Pregel

from argus import _native
from argus._langgraph import caught, origin, source
from argus._langgraph.reach import Reach, has_names, reach_of
from argus._langgraph.shapes import field_of, has_own_reducer, is_ephemeral


@dataclass(slots=True)
class Node:
    name: str
    location: str | None
    code: _native.Code
    router: _native.Code | None
    next: list[str] | None
    edges: list[str]
    waits_for: list[list[str]]
    is_conditional: bool
    is_subgraph: bool
    # The label-to-node map of each router, by the name that its run has.
    path_maps: dict[str, Mapping[Any, str] | None]
    subgraphs: list[Layout]
    # None if it can hide no failure.
    reach: Reach | None
    writes: set[str]


class Layout:
    """`builder` is None for a graph that has none, about which nothing is then known."""

    def __init__(self, builder: Any, compiled_nodes: Mapping[str, Any]) -> None:
        self.fields: set[str] = set()
        self.ephemeral: set[str] = set()
        self.may_have_own_reducers = builder is None
        self.nodes: dict[str, Node] = {}
        self.native: _native.Graph | None = None
        # With no builder: the graphs that its entrypoint is seen to call.
        self.called_graphs: list[Layout] = []
        if builder is None:
            for node in compiled_nodes.values():
                self.called_graphs += map(layout_of, getattr(node, "subgraphs", ()))
            return
        self._edges: dict[str, list[str]] = {}
        joins = [(s, target) for sources, target in builder.waiting_edges for s in sources]
        for start, target in [*builder.edges, *joins]:
            self._edges.setdefault(start, []).append(target)
        always_reached = {target for targets in self._edges.values() for target in targets}
        for name, spec in [*builder.nodes.items(), (START, None)]:
            if spec is not None or START in builder.branches:
                inner = getattr(compiled_nodes.get(name), "subgraphs", None)
                self.nodes[name] = self._describe(name, spec, builder.branches.get(name, {}), inner)
                self.nodes[name].is_conditional = name not in always_reached
        for sources, target in sorted(builder.waiting_edges):
            if target in self.nodes:
                self.nodes[target].waits_for.append(list(sources))
        channels = {**builder.managed, **builder.channels}
        self.may_have_own_reducers = any(map(has_own_reducer, channels.values()))
        channels.pop("__root__", None)
        self.fields = set(channels)
        self.ephemeral = {name for name, channel in channels.items() if is_ephemeral(channel)}
        fields = [field_of(name, channel) for name, channel in channels.items()]
        self.native = _native.Graph(fields, list(self.nodes.values()))

    def _describe(self, name: str, spec: Any, branches: Mapping[str, Any], inner: Any) -> Node:
        runnable = spec and spec.runnable
        routers = [branch.path for branch in branches.values()]
        location = source.location_of(origin.function_of(runnable))
        facts = source.facts_of(runnable)
        reach = reach_of(runnable)
        if location is None and routers:
            location = source.location_of(origin.function_of(routers[0]))
        following: list[str] | None = None
        declared = (spec and spec.ends) or ()
        if all(b.ends for b in branches.values()) and (declared or not facts.commands):
            following = [*self._edges.get(name, ()), *declared]
            following += [end for branch in branches.values() for end in branch.ends.values()]
        is_subgraph = Pregel in type(runnable).__mro__
        return Node(
            name=name,
            location=location,
            code=facts.native(),
            router=source.joined(routers).native() if routers else None,
            next=following,
            edges=self._edges.get(name, []),
            waits_for=[],
            is_conditional=False,
            is_subgraph=is_subgraph,
            path_maps={branch.path.get_name(): branch.ends for branch in branches.values()},
            subgraphs=[layout_of(app) for app in inner or ([runnable] if is_subgraph else [])],
            reach=reach if reach and caught.may_hide_failure(reach) else None,
            writes=facts.writes,
        )

    def walk(self, prefix: str = "") -> Iterator[tuple[str, Layout]]:
        """This graph and each subgraph, with the prefix of its nodes' paths."""
        yield prefix, self
        for node in self.nodes.values():
            for subgraph in node.subgraphs:
                yield from subgraph.walk(f"{prefix}{node.name}/")

    def default_name(self) -> str:
        """The file that defines the graph, and its first node: `support.triage`."""
        first = next(iter(self.nodes.values()), None)
        places = (node.location for node in self.nodes.values() if node.location)
        place = next(places, None) or origin.caller() or "graph:"
        stem = os.path.splitext(os.path.basename(place.rpartition(":")[0]))[0].strip("<>")
        # A notebook's cells are files with a new number each time.
        return ".".join(
            filter(None, ["notebook" if stem.isdigit() else stem, first.name if first else None])
        )


# Many programs build the same graph anew for each request. The code is kept to keep its ids.
_known: dict[object, tuple[Layout, list[types.CodeType]]] = {}
_MOST_KNOWN = 256


def _code_of(runnable: object) -> types.CodeType | None:
    """None for a closure, a method or a decorator, which may lead to other code each time."""
    function = origin.outermost_function_of(runnable)
    is_plain = type(function) is types.FunctionType and not (function.__closure__ or vars(function))
    return function.__code__ if function and is_plain else None


def _sources_of(app: Any) -> tuple[object, list[types.CodeType]] | None:
    """A key for all that a layout is made from, and the code in it. None if that cannot be told."""
    builder = app.builder
    routers = [(start, it) for start, some in builder.branches.items() for it in some.values()]
    runnables = [spec.runnable for spec in builder.nodes.values()] + [it.path for _, it in routers]
    code = list(filter(None, map(_code_of, runnables)))
    if len(code) < len(runnables) or any(node.subgraphs for node in app.nodes.values()):
        return None
    if not all(isinstance(schema, type) for schema in builder.schemas):
        return None
    key = (
        tuple(map(id, code)),
        # A global name may have come to mean other code.
        tuple(reach_of(it) for it, own in zip(runnables, code, strict=True) if has_names(own)),
        tuple(map(weakref.ref, builder.schemas)),
        tuple((name, *(spec.ends or ())) for name, spec in builder.nodes.items()),
        tuple((start, it.path.get_name(), *(it.ends or {}).items()) for start, it in routers),
        frozenset(builder.edges),
        frozenset(builder.waiting_edges),
    )
    return key, code


def layout_of(app: Any) -> Layout:
    if getattr(app, "builder", None) is None:
        return Layout(None, getattr(app, "nodes", {}))
    if (sources := _sources_of(app)) is None:
        return Layout(app.builder, app.nodes)
    key, code = sources
    if (known := _known.get(key)) is None:
        if len(_known) >= _MOST_KNOWN:
            _known.clear()
        known = _known[key] = Layout(app.builder, app.nodes), code
    return known[0]
