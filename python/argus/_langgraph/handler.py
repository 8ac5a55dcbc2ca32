"""Turns LangChain's callbacks into a recording. Only `Halted` ever leaves this module.

The native base class takes what happens in every step. It reads `_layout`, `_run_name` and
`_validators`, and calls the private methods here for the rest.
"""

from __future__ import annotations

import atexit
import functools
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast
from uuid import UUID

from langgraph.callbacks import GraphCallbackHandler
from langgraph.graph import START
from langgraph.types import Command

from argus import _blocks, _failures, _http, _log, _native
from argus._config import ArgusConfig
from argus._errors import Halted
from argus._invocation import Invocation, Owner
from argus._langgraph import caught, failures, frames, origin, source
from argus._langgraph.calls import Call
from argus._langgraph.caught import tracing
from argus._langgraph.frames import Root, live
from argus._langgraph.layout import Layout
from argus._langgraph.outcome import Outcome
from argus._langgraph.reach import Reach, reach_of
from argus._langgraph.validators import Validators
from argus._native import Frame
from argus._trace import Trace

_Method = TypeVar("_Method", bound=Callable[..., None])
_OWN_METADATA = ("langgraph_", "checkpoint_", "ls_", "lc_", "thread_id")


def _guarded(method: _Method) -> _Method:
    @functools.wraps(method)
    def guarded(self: Handler, /, *args: Any, **kwargs: Any) -> None:
        self.guard(functools.partial(method, self, *args, **kwargs))

    return cast(_Method, guarded)


def _location_of(runnable: object) -> str | None:
    return source.location_of(origin.function_of(runnable))


def _leave(frame: Frame, error: BaseException | None) -> None:
    """The code of a step or a call has ended."""
    if frame.catches:
        tracing.stop(frame.catches)
    if error is not None and frame.root is not None:
        frame.root.invocation.know_secrets_in(_failures.variables_of(error))


class Handler(_native.Callbacks, GraphCallbackHandler):
    run_inline = True
    raise_error = True
    ignore_chain = False  # A property in the base class, which every event would call.

    on_chain_end = on_llm_end = on_tool_end = on_retriever_end = _native.Callbacks.on_run_end  # type: ignore[assignment]
    on_chain_error = on_llm_error = _native.Callbacks.on_run_error
    on_tool_error = on_retriever_error = _native.Callbacks.on_run_error

    def __init__(self, owner: Owner, name: str, run_name: str, layout: Layout) -> None:
        """`run_name` is what LangChain calls the graph, and `name` what Argus does."""
        self._owner = owner
        self._name = name
        self._run_name = run_name
        self._layout = layout
        given = owner.config.validators
        self._validators = [Validators(given, layout)] if given else []

    @property
    def config(self) -> ArgusConfig:
        return self._owner.config

    def __copy__(self) -> Handler:
        return self

    def __deepcopy__(self, memo: object) -> Handler:
        return self

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A config can still be sent to another process, where nothing is recorded."""
        return GraphCallbackHandler, ()

    @staticmethod
    def _on_own_error(error: BaseException) -> None:
        is_for_caller = isinstance(error, (Halted, KeyboardInterrupt, SystemExit))
        if is_for_caller or _failures.is_from_signal(error):
            raise error
        _log.own_fault("recording a run", error)

    def _join(self, root: Root, run_id: UUID) -> None:
        """An outer watcher owns the run, but this one's secrets and validators still count."""
        if self._validators:
            root.guest_validators.setdefault(run_id, []).extend(self._validators)
        with root.invocation.lock:
            if self not in root.guests and root.invocation.recording is not None:
                root.guests.add(self)
                root.invocation.recording.also_redact(self._owner.config.redact_keys)
                if self._owner.config.record_http and root.invocation.exchanges is None:
                    root.invocation.exchanges = []
                    _http.install()

    def _begin(self, run_id: UUID, inputs: object, metadata: Mapping[str, Any]) -> None:
        if (known := live.get(run_id)) and known.root:
            return
        thread = metadata.get("thread_id")
        thread_id = None if thread is None else _failures.text_of(thread)
        callers = {k: v for k, v in metadata.items() if not str(k).startswith(_OWN_METADATA)}

        name = self._name
        if block := _blocks.current():
            name = block.name
            thread_id = block.thread_id or thread_id
            callers.update(block.metadata)
        conversation = None if thread_id is None else (name, thread_id)

        def start() -> Invocation:
            id = _native.unused_id(str(run_id))
            watch = self._owner.config._watch
            recording = watch.start(id, name, thread_id, callers, inputs)
            return Invocation(self._owner.config, recording, conversation)

        is_resume = inputs is None or isinstance(inputs, Command)
        if invocation := self._owner.begin(start, conversation if is_resume else None):
            settings = origin.callers_settings()
            runs_alone = not (settings.has_listeners or self._layout.may_have_own_reducers)
            live[run_id] = Frame.of_root(Root(self, invocation, runs_alone), inputs, not is_resume)
            self._note_call(invocation, inputs, settings)
        else:
            frames.abandon(run_id, id(self))

    @staticmethod
    def _note_call(invocation: Invocation, inputs: object, settings: origin.Settings) -> None:
        invocation.know_secrets_in(
            [part for part in (settings.configurable or None, settings.context) if part is not None]
        )
        given = {
            "configurable": list(settings.configurable),
            "context": settings.context is not None,
            "is_async": settings.is_async,
            "breakpoints": settings.breakpoints,
            "recursion_limit": settings.recursion_limit,
        }
        invocation.recipe.update((name, value) for name, value in given.items() if value)
        if inputs is None or isinstance(inputs, Command):
            invocation.note_resume(inputs and inputs.resume)
        if invocation.exchanges is not None:
            _http.install()

    @staticmethod
    def _running_code() -> tuple[str | None, Reach | None]:
        """The location and reach of the entrypoint or task that is starting."""
        function = origin.running_function()
        return _location_of(function), reach_of(function)

    def _outcome(
        self,
        frame: Frame,
        output: object,
        error: BaseException | None,
        guests: list[Validators] | None,
    ) -> Outcome:
        assert frame.root is not None and frame.step is not None
        _leave(frame, error)
        outcome = Outcome(frame.step)
        outcome.returned(output) if error is None else outcome.raised(error)
        outcome.note_catches(frame.catches)
        if frame.step.name != START:
            outcome.validate([*self._validators, *(guests or ())])
        elif outcome.has_routing_fault():
            outcome.update = {}
            frame.step.begin(frame.root.invocation)
        return outcome

    @staticmethod
    def _end_call(frame: Frame, output: object, error: BaseException | None) -> None:
        _leave(frame, error)
        step = frame.step
        call = frame.call
        if frame.root is None or call is None or step is None or step.index is None:
            return
        if error is None:
            call.take(output)
            if step.outer and isinstance(output, Command) and output.graph == Command.PARENT:
                step.outer.awaited.append((call.name, output))
            if frame.catches:
                call.note_catches(frame.catches)
                step.swallowed.extend(cause for cause in frame.catches.causes if cause.is_pause)
        elif (failure := failures.describe(error)) is not None:
            call.error = failure
        else:
            return
        call.end(frame.root.invocation, step.index)

    def _end_root(
        self, root: Root, run_id: UUID, output: object, error: BaseException | None
    ) -> None:
        status = "interrupted" if root.is_paused else "completed"
        failure = None
        if error is not None:
            status = failures.status_of(error)
            failure = failures.describe(error)
            root.open.add(run_id)
        for unfinished in list(root.open):
            frames.abandon(unfinished, id(self))
        invocation = root.invocation
        with invocation.lock:
            if invocation.recording is None:
                return
            invocation.status = status
            invocation.recording.end(status, output, failure)
        halted = error if isinstance(error, Halted) else None
        if halted or (status == "completed" and self._owner.config.halt):
            trace = Trace([invocation.stop()])
            if trace.status == "halted":
                halted = halted or Halted("Argus halted the run at its end")
                halted.trace = trace
                halted.args = (f"{halted}. {trace.summary}",)
        self._owner.ended(invocation)
        if halted and error is None:
            raise halted

    def _begin_call(self, kind: str, serialized: Any, event: dict[str, Any]) -> Call | None:
        parent = live.get(event["parent_run_id"])
        frame = parent.enter_call(self, event["run_id"]) if parent else None
        if frame is None or frame.step is None:
            return None
        metadata = event.get("metadata") or {}
        model = metadata.get("ls_model_name") if kind == "model" else None
        name = model or (serialized or {}).get("name") or event.get("name") or kind
        # An agent with no name of its own goes by the node that runs it.
        outer = frame.step.outer
        agent = metadata.get("lc_agent_name") or (outer.name if outer else None)
        frame.set_call(Call(kind, str(name), str(agent) if agent else None, frame.tool_call))
        return frame.call

    @_guarded
    def on_chat_model_start(self, serialized: object, messages: Any, **event: Any) -> None:
        if call := self._begin_call("model", serialized, event):
            call.given = list(messages[0])
            call.tools = (event.get("invocation_params") or {}).get("tools")

    @_guarded
    def on_llm_start(self, serialized: object, prompts: list[str], **event: Any) -> None:
        if call := self._begin_call("model", serialized, event):
            call.given = [("user", prompts[0])]

    @_guarded
    def on_tool_start(self, serialized: object, input_str: str, **event: Any) -> None:
        if call := self._begin_call("tool", serialized, event):
            arguments = event.get("inputs")
            call.arguments = input_str if arguments is None else arguments
            call.id = event.get("tool_call_id")
            tool = origin.running_tool()
            call.location = _location_of(tool)
            live[event["run_id"]].set_catches(caught.listen(reach_of(tool)))

    @_guarded
    def on_retriever_start(self, serialized: object, query: str, **event: Any) -> None:
        if call := self._begin_call("retriever", serialized, event):
            call.arguments = query

    def on_interrupt(self, event: Any) -> None:
        frame = live.get(event.run_id)
        if frame and frame.root and frame.is_root:
            frame.root.is_paused = True


class _LastAtExit:
    """`atexit` lets go of its functions once all have run. Any of them may still use a graph."""

    is_exiting = False

    def __call__(self) -> None:
        self.is_exiting = True

    def __del__(self) -> None:
        if self.is_exiting:
            _native.close_callbacks()


atexit.register(_LastAtExit())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.forget_callbacks)
