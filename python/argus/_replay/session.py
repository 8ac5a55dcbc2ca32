"""One replay of a graph, from the state at which it starts to the new run."""

from __future__ import annotations

import asyncio
import contextvars
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import langsmith
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from argus import _http, _native
from argus._config import ArgusConfig, combine
from argus._errors import ReplayError
from argus._graphs import instrument
from argus._invocation import REPLAYED_OPTIONS, Conversation, Invocation
from argus._langgraph.layout import layout_of
from argus._replay.handover import checks_of
from argus._replay.pauses import Pauses, Whereabouts
from argus._replay.playback import Recorded
from argus._replay.start import Start
from argus._seal import Seal, Stopped, sealed


class _ByReference:
    """Keeps checkpoints as objects, since a state need not be serialisable."""

    def dumps_typed(self, value: Any) -> Any:
        return "object", value

    def loads_typed(self, data: Any) -> Any:
        return data[1]


class _Brake(BaseCallbackHandler):
    """Lets nothing more start once the seal has stopped something, whoever swallowed that."""

    run_inline = True
    ignore_chat_model = True

    def __init__(self, seal: Seal) -> None:
        self._seal = seal

    def on_chain_start(self, *_: Any, **__: Any) -> None:
        if self._seal.why_stopped:
            raise Stopped(self._seal.why_stopped)


def _running_node() -> str:
    metadata = (var_child_runnable_config.get() or {}).get("metadata") or {}
    return f"`{node}`" if (node := metadata.get("langgraph_node")) else "a thread"


class Session:
    config: ArgusConfig

    def __init__(self, original: _native.Run, graph: Any, config: ArgusConfig, seal: Seal) -> None:
        self._original = original
        self._given = config
        self._seal = seal
        while isinstance(graph, RunnableBindingBase):
            graph = graph.bound
        app = StateGraph.compile(graph) if isinstance(graph, StateGraph) else graph
        if not isinstance(getattr(app, "builder", None), StateGraph):
            raise ReplayError(
                f"replay needs a StateGraph or a compiled one, not {type(graph).__name__}"
            )
        self._saver = InMemorySaver(serde=_ByReference())
        self._app = app.copy({"checkpointer": self._saver, "cache": None})
        self._invocation: Invocation | None = None
        self._whereabouts = Whereabouts()
        self._waiting: set[str] = set()
        self._playback: Recorded | None = None
        self._cut_short: _native.Run | None = None

    def run(
        self,
        from_node: str | int | None,
        patches: dict[str, object],
        context: object,
        configurable: Mapping[str, object] | None,
        playback_from: Callable[[int], Recorded | None],
    ) -> _native.Run:
        self._start = start = Start(self._original, self._app.builder, from_node)
        self._patched = list(patches)
        summary = self._original.summary()
        self._configure()
        if start.recipe.get("context") and context is None:
            raise ReplayError("the run had a `context`, which is never recorded; supply it")
        if (keys := start.recipe.get("configurable")) and configurable is None:
            raise ReplayError(
                f"the run had {', '.join(keys)} in `configurable`, which is not stored; supply it"
            )
        command = start.command(patches)
        seal = self._seal
        seal.playback = self._playback = playback_from(start.index)
        seal.who = _running_node
        self._pauses = Pauses(self._original, self._app.builder, start)
        app = self._app.copy(self._pauses.breakpoints(self._app))
        self._watched = instrument(app, self, summary["graph"])
        settings = {"thread_id": summary["thread_id"] or str(uuid.uuid4()), **(configurable or {})}
        self._thread_id = settings["thread_id"]
        config = {"configurable": settings, "callbacks": [_Brake(seal), self._whereabouts]}
        self._call: dict[str, Any] = {"config": config, "context": context}
        self._seed(str(settings["thread_id"]))
        _http.install()
        # An empty context, so that a replay from inside a graph is a run of its own.
        failure = contextvars.Context().run(self._drive_sealed, command)
        return self.cut_short() or self._finish(failure)

    @property
    def ended_early(self) -> str | None:
        return self._playback.ended_early if self._playback else None

    def cut_short(self) -> _native.Run | None:
        """The run as it stood when this was first asked, if the model had no reply left."""
        if self.ended_early and self._invocation and self._cut_short is None:
            self._cut_short = self._invocation.as_it_stands(is_last_chance=False)
        return self._cut_short

    def _finish(self, failure: BaseException | None) -> _native.Run:
        """The new run. One that stopped short has no verdict, and is not kept."""
        if self._seal.why_stopped:
            raise ReplayError(self._seal.why_stopped)
        if self._invocation is None:
            raise ReplayError(f"the graph did not start: {failure!r}") from failure
        run = self._invocation.seal()
        status = self._invocation.status
        if run.is_failing or status in ("completed", "failed"):
            return run
        if status != "interrupted":
            raise ReplayError(
                f"the program ended the replay with {type(failure).__name__}, so nothing is shown "
                "to be fixed; let the node return instead"
            ) from failure
        if self._pauses.is_short(run):
            place = ", ".join(f"`{node}`" for node in sorted(self._waiting)) or "its end"
            raise ReplayError(
                f"the replay paused at {place}, where nobody let the run go on, so nothing is "
                "shown to be fixed; start after the pause with --from or from_node="
            )
        return run

    def _seed(self, thread_id: str) -> None:
        """On a thread with no history, LangGraph would also run the entry node."""
        history = empty_checkpoint()
        values = self._start.released()
        versions = history["channel_versions"]
        versions.update(dict.fromkeys([START, *values], self._saver.get_next_version(None, None)))
        history["channel_values"] = values
        place = {"thread_id": thread_id, "checkpoint_ns": ""}
        self._saver.put({"configurable": place}, history, {"step": -1}, versions)

    def _configure(self) -> None:
        """A replay that checks less than its original did must not pass for a fix."""
        recipe = self._start.recipe
        given = self._given
        inherited = {
            n: recipe[n] for n in REPLAYED_OPTIONS if n in recipe and n not in given._given
        }
        inherited["redact_keys"] = [*recipe.get("redact_keys", ()), *given.redact_keys]
        forced = {"enabled": True, "halt": False, "record_http": True}
        self.config = combine(given, {**inherited, **forced})
        if why := self._original.lacks_check(checks_of(given)):
            raise ReplayError(why)

    def _drive_sealed(self, command: Command[Any]) -> BaseException | None:
        """Return what the graph raised, which is also in the recording."""
        try:
            with sealed(self._seal), langsmith.tracing_context(enabled=False):
                return self._drive(command)
        except (SystemExit, asyncio.CancelledError) as ending:
            return ending
        except BaseException as error:  # A task group wraps `Stopped` in an exception of its own.
            if isinstance(error, KeyboardInterrupt) or not self._seal.why_stopped:
                raise
            return error

    def _drive(self, command: Command[Any] | None) -> Exception | None:
        # LangGraph does not count the entry as a step when a command leads to it.
        uncounted = int(self._start.is_entry)
        while command is not None:
            if limit := self._start.recipe.get("recursion_limit"):
                self._call["config"]["recursion_limit"], uncounted = max(1, limit - uncounted), 0
            is_empty = not (command.update or command.goto) and command.resume is None
            try:
                result = self._invoke(None if is_empty else command)
            except Exception as error:
                return error
            if self._invocation is None or self._invocation.status != "interrupted":
                break
            questions = result.get("__interrupt__", []) if isinstance(result, dict) else []
            waiting = self._whereabouts.take_waiting(self._app, self._thread_id, bool(questions))
            self._waiting = waiting
            command = self._pauses.way_on(waiting, questions)
        return None

    def _invoke(self, command: Command[Any] | None) -> object:
        if not self._start.recipe.get("is_async"):
            return self._watched.invoke(command, **self._call)
        running = self._watched.ainvoke(command, **self._call)
        if asyncio._get_running_loop() is None:
            return asyncio.run(running)
        # The caller is running an event loop already, as a notebook is.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, running).result()

    def begin(self, start: Callable[[], Invocation], resumes: Conversation) -> Invocation:
        if self._invocation is None:
            self._invocation = invocation = start()
            assert invocation.recording is not None
            copied = self._start.steps[: self._start.index]
            recipe = self._start.recipe
            layouts = dict(layout_of(self._app).walk())
            prefixes = ("".join(step["node"].rpartition("/")[:2]) for step in copied)
            graphs = [layouts[prefix].native if prefix in layouts else None for prefix in prefixes]
            invocation.recording.replay(self._original, graphs, self._patched)
            invocation.rounds = max((step["round"] for step in copied), default=0)
            invocation.recipe["sent"] = [at for at in recipe.get("sent", ()) if at < len(copied)]
            invocation.original = self._original
        return self._invocation

    def ended(self, invocation: Invocation) -> None:
        pass
