"""Puts the callback handler on a graph. Nodes are never wrapped, so they behave as they did."""

from __future__ import annotations

import types
from typing import Any

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.runnables.base import RunnableBindingBase
from langgraph.graph import START, StateGraph
from langgraph.pregel import Pregel

from argus import _log
from argus._errors import ConfigError
from argus._invocation import Owner
from argus._langgraph.handler import Handler
from argus._langgraph.layout import Layout, layout_of
from argus._langgraph.validators import Validators


def attach(graph: Any, owner: Owner, name: str | None) -> Any:
    if isinstance(graph, RunnableBindingBase):
        return graph.model_copy(update={"bound": attach(graph.bound, owner, name)})
    if not isinstance(graph, (StateGraph, Pregel)):
        kind = type(graph).__name__
        raise TypeError(f"Argus watches a StateGraph or a compiled graph, not {kind}")
    if not owner.config.enabled:
        return graph
    if isinstance(graph, Pregel):
        return _watched(graph.copy(), owner, name)
    # A builder that has its entry point is taken as finished, so a typo is reported at once.
    if owner.config.validators and any(source == START for source, _ in graph.edges):
        Validators(owner.config.validators, Layout(graph, {}))

    def compile(builder: Any, *args: Any, **kwargs: Any) -> Any:
        return _watched(type(builder).compile(builder, *args, **kwargs), owner, name)

    vars(graph)["compile"] = types.MethodType(compile, graph)
    return graph


def watch_in_place(app: Any, owner: Owner) -> Any:
    """Watch a compiled graph itself, unless it has a watcher already."""
    callbacks = (app.config or {}).get("callbacks") or []
    is_watched = any(isinstance(one, Handler) for one in getattr(callbacks, "handlers", callbacks))
    return app if is_watched else _watched(app, owner, None)


def _watched(app: Any, owner: Owner, name: str | None) -> Any:
    try:
        layout = layout_of(app)
        name = name or (layout.default_name() if app.name == "LangGraph" else app.name)
        handler = Handler(owner, name, app.name, layout)
        config = dict(app.config or {})
        config["callbacks"] = _replacing_watchers(config.get("callbacks") or [], handler)
        app.config = config
    except ConfigError:
        raise
    except Exception as error:
        _log.own_fault("reading a graph", error)
    return app


def _replacing_watchers(callbacks: Any, handler: Handler) -> Any:
    if not isinstance(callbacks, BaseCallbackManager):
        return [*(other for other in callbacks if not isinstance(other, Handler)), handler]
    manager = callbacks.copy()
    for other in callbacks.handlers:
        if isinstance(other, Handler):
            manager.remove_handler(other)
    manager.add_handler(handler, inherit=True)
    return manager
