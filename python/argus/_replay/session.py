"""One replay, from loading the original to storing the new run."""

from __future__ import annotations

import asyncio
import contextvars
import re
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from langchain_core.runnables.base import RunnableBindingBase
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from argus import _connection, _http, _log, _native, _storage
from argus._config import ArgusConfig, combine
from argus._errors import ReplayError
from argus._http import tap
from argus._invocation import REPLAYED_OPTIONS, Conversation, Invocation, instrument
from argus._langgraph.layout import Layout
from argus._replay.playback import Recorded
from argus._replay.revive import Lost, revive
from argus._replay.start import Start
from argus._trace import Trace


class _ByReference:
    """Keeps checkpoints as objects, since a state need not be serialisable."""

    def dumps_typed(self, value: Any) -> Any:
        return "object", value

    def loads_typed(self, data: Any) -> Any:
        return data[1]


class Session:
    config: ArgusConfig

    def __init__(self, run: str | Trace, graph: Any, options: dict[str, Any], live: bool) -> None:
        self._live, self._given = live, combine(options.pop("config", None), options)
        self.owns_process = False
        self._original = self._load(run)
        while isinstance(graph, RunnableBindingBase):
            graph = graph.bound
        app = StateGraph.compile(graph) if isinstance(graph, StateGraph) else graph
        if not isinstance(getattr(app, "builder", None), StateGraph):
            raise ReplayError(
                f"replay needs a StateGraph or a compiled one, not {type(graph).__name__}"
            )
        self._saver = InMemorySaver(serde=_ByReference())
        no_breakpoints = {"interrupt_before_nodes": (), "interrupt_after_nodes": ()}
        self._app = app.copy({"checkpointer": self._saver, "cache": None, **no_breakpoints})
        self._invocation: Invocation | None = None

    def _load(self, run: str | Trace) -> _native.Run:
        if isinstance(run, Trace):
            if not run._runs:
                raise ReplayError("the trace is empty, so there is nothing to replay")
            return next((one for one in run._runs if one.is_failing), run._runs[-1])
        try:
            return _connection.load(str(run), self._given)
        except OSError as error:
            raise ReplayError(str(error)) from None

    def run(
        self,
        from_node: str | int | None,
        patches: dict[str, object],
        context: object,
        configurable: Mapping[str, object] | None,
    ) -> Trace:
        self._start = start = Start(self._original, self._app.builder, from_node)
        self._patched, summary = list(patches), self._original.summary()
        self._configure(summary)
        if start.recipe.get("context") and context is None:
            raise ReplayError("the run had a `context`, which is never recorded; supply it")
        if (keys := start.recipe.get("configurable")) and configurable is None:
            raise ReplayError(
                f"the run had {', '.join(keys)} in `configurable`, which is not stored; supply it"
            )
        command = start.command(patches)
        nodes = [step["node"] for step in start.steps]
        self._playback = Recorded(self._original.http(), nodes, start.index, self._live)
        self._watched = instrument(self._app, self, summary["graph"])
        settings = {"thread_id": summary["thread_id"] or str(uuid.uuid4()), **(configurable or {})}
        self._call = {"config": {"configurable": settings}, "context": context}
        self._seed(str(settings["thread_id"]))
        _log.warn("replay", "argus: a replay repeats every side effect other than recorded HTTP")
        _http.install()
        tap.process_playback = self._playback if self.owns_process else None
        try:
            # An empty context, so that a replay from inside a graph is a run of its own.
            failure = contextvars.Context().run(self._drive, command)
        finally:
            tap.process_playback = None
        if self._playback.miss:
            raise self._playback.miss from None
        if self._invocation is None:
            raise ReplayError(f"the graph did not start: {failure!r}") from failure
        run = self._invocation.seal()
        _storage.save([run], self.config, patience=10)
        return Trace([run])

    def _seed(self, thread_id: str) -> None:
        """On a thread with no history, LangGraph would also run the entry node."""
        history, values = empty_checkpoint(), self._start.released()
        versions = history["channel_versions"]
        versions.update(dict.fromkeys([START, *values], self._saver.get_next_version(None, None)))
        history["channel_values"] = values
        place = {"thread_id": thread_id, "checkpoint_ns": ""}
        self._saver.put({"configurable": place}, history, {"step": -1}, versions)

    def _configure(self, summary: dict[str, Any]) -> None:
        """A replay that checks less than its original did must not pass for a fix."""
        recipe, given = self._start.recipe, self._given
        inherited = {
            n: recipe[n] for n in REPLAYED_OPTIONS if n in recipe and n not in given._given
        }
        inherited["redact_keys"] = [*recipe.get("redact_keys", ()), *given.redact_keys]
        forced = {"enabled": True, "halt": False, "record_http": True}
        self.config = combine(given, {**inherited, **forced})
        for finding in summary["detections"]:
            kind = finding["kind"]
            is_absent = (
                (kind == "validator" and not given.validators)
                or (kind == "semantic_judge" and not given.semantic_judge)
                or ("/" in kind and not given.plugins)
            )
            if is_absent and finding["severity"] != "info":
                option = {"validator": "validators", "semantic_judge": kind}.get(kind, "plugins")
                raise ReplayError(
                    f"`{kind}` fired in the run, so its replay needs the `{option}` option too"
                )

    def _drive(self, command: Command[Any]) -> Exception | None:
        answers = [
            answer
            for answer in self._start.recipe.get("resumes", ())
            if answer["after_step"] >= self._start.index - 1
        ]
        try:
            paused = self._invoke(command if command.update or command.goto else None)
            while paused and answers:
                paused = self._invoke(Command(resume=_answer(answers.pop(0)["value"], paused)))
        except Lost as why:
            raise ReplayError(f"the answer to an interrupt is not whole ({why})") from None
        except Exception as error:  # It is in the recording.
            return error
        return None

    def _invoke(self, command: Command[Any] | None) -> list[Any]:
        """Return the interrupts that the graph stopped at."""
        if self._start.recipe.get("is_async"):
            # The caller may already be running an event loop, as a notebook is.
            with ThreadPoolExecutor(1) as pool:
                result = pool.submit(
                    asyncio.run, self._watched.ainvoke(command, **self._call)
                ).result()
        else:
            result = self._watched.invoke(command, **self._call)
        return result.get("__interrupt__", []) if isinstance(result, dict) else []

    def begin(self, start: Callable[[], Invocation], resumes: Conversation) -> Invocation:
        if self._invocation is None:
            self._invocation = invocation = start()
            assert invocation.recording is not None
            copied, recipe = self._start.steps[: self._start.index], self._start.recipe
            layouts = dict(Layout(self._app.builder, self._app.nodes).walk())
            prefixes = ("".join(step["node"].rpartition("/")[:2]) for step in copied)
            graphs = [layouts[prefix].native if prefix in layouts else None for prefix in prefixes]
            invocation.recording.replay(self._original, graphs, self._patched)
            invocation.rounds = max((step["round"] for step in copied), default=0)
            invocation.last_step = len(copied) - 1
            invocation.recipe["sent"] = [at for at in recipe.get("sent", ()) if at < len(copied)]
            invocation.playback, invocation.original = self._playback, self._original
        return self._invocation

    def ended(self, invocation: Invocation) -> None:
        pass


def _answer(stored: object, paused: list[Any]) -> object:
    """Answers that were given by interrupt id go to the new interrupts, in order."""
    value = revive(stored)
    if (
        isinstance(value, dict)
        and value
        and all(re.fullmatch("[0-9a-f]{32}", str(k)) for k in value)
    ):
        return {waiting.id: answer for waiting, answer in zip(paused, value.values(), strict=False)}
    return value
