"""Turns LangChain's callbacks into a recording. Only `Halted` ever leaves this module."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast
from uuid import UUID

from langgraph.callbacks import GraphCallbackHandler
from langgraph.graph import START
from langgraph.types import Command, Send

from argus import _blocks, _failures, _http, _log, _native
from argus._config import ArgusConfig
from argus._errors import Halted
from argus._invocation import Invocation, Owner
from argus._langgraph import caught, failures, frames, origin, source
from argus._langgraph.calls import Call
from argus._langgraph.caught import tracing
from argus._langgraph.frames import Frame, Root, live
from argus._langgraph.layout import Layout
from argus._langgraph.reach import reach_of
from argus._langgraph.steps import Step, fields_of, keys_given
from argus._langgraph.validators import Validators
from argus._trace import Trace

_Method = TypeVar("_Method", bound=Callable[..., None])
# What triggers a step that was given its input by `Send`.
PUSH = "__pregel_push"
_OWN_METADATA = ("langgraph_", "checkpoint_", "ls_", "lc_", "thread_id")


def _guarded(method: _Method) -> _Method:
    @functools.wraps(method)
    def guarded(*args: Any, **kwargs: Any) -> None:
        try:
            method(*args, **kwargs)
        except (Halted, KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A Rust panic is not an Exception.
            if _failures.is_from_signal(error):
                raise
            _log.own_fault("recording a run", error)

    return cast(_Method, guarded)


def _was_pushed(metadata: Mapping[str, Any]) -> bool:
    path = metadata.get("langgraph_path")
    return type(path) is tuple and path[:1] == (PUSH,)


def _is_task(metadata: Mapping[str, Any], around: Step) -> bool:
    """Whatever else runs inside a step inherits that step's path."""
    return _was_pushed(metadata) and metadata["langgraph_path"] != around.position


def _is_late_task(name: str | None, metadata: Mapping[str, Any]) -> bool:
    """A task can start after the step that called it has ended."""
    return _was_pushed(metadata) and name == metadata.get("langgraph_node")


def _location_of(runnable: object) -> str | None:
    return source.location_of(origin.function_of(runnable))


class Handler(GraphCallbackHandler):
    run_inline = True
    raise_error = True
    ignore_chain = False  # A property in the base class, which every event would call.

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

    def __deepcopy__(self, memo: object) -> Handler:
        return self

    def _enter(self, run_id: UUID, parent: Frame | None, role: str) -> Frame | None:
        """Add a frame under `parent`, if this handler owns the run."""
        if parent is None or run_id in live:
            return None
        if parent.root is None:
            frames.abandon(run_id, parent.abandoned_by)
        elif parent.root.handler is self:
            parent.root.open.add(run_id)
            live[run_id] = frame = Frame(parent.root, parent.step, role)
            frame.tool_call = (parent.call and parent.call.id) or parent.tool_call
            frame.catches = parent.catches if role == "chain" else None
            return frame
        return None

    @_guarded
    def on_chain_start(
        self,
        serialized: object,
        inputs: object,
        *,
        run_id: UUID,
        parent_run_id: UUID | None = None,
        tags: list[str] | None = None,
        metadata: dict[str, Any] | None = None,
        name: str | None = None,
        **_: Any,
    ) -> None:
        parent = live.get(parent_run_id) if parent_run_id else None
        is_disowned = parent is not None and parent.abandoned_by not in (None, id(self))
        if parent is None or (is_disowned and name == self._run_name):
            # Inside a graph that nobody records, only this graph's own start can begin a run.
            if parent is None and _is_late_task(name, metadata or {}):
                frames.abandon(run_id, id(self))
            elif not any(tag.startswith("graph:step:") for tag in tags or ()):
                self._begin(run_id, inputs, metadata or {})
            return
        if parent.root is not None and parent.root.handler is not self:
            self._join(parent.root, run_id)
        frame = self._enter(run_id, parent, "chain")
        if frame is None or frame.root is None:
            return
        if metadata and f"graph:step:{metadata.get('langgraph_step')}" in (tags or ()):
            self._begin_step(frame, parent, frame.root.invocation, inputs, metadata)
        elif metadata and parent.step and _is_task(metadata, parent.step):
            self._begin_task(frame, parent.step, frame.root.invocation, inputs, metadata)
        elif parent.role == "step" and parent.step and parent.step.has_router(name):
            frame.role = "router"
            frame.name = name
            frame.catches = None
            frame.given = inputs, dict(fields_of(inputs))
        elif parent.step and parent.step.node and parent.step.node.subgraphs:
            frame.offered = keys_given(inputs)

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
            live[run_id] = Frame(Root(self, invocation), role="root", offered=keys_given(inputs))
            live[run_id].is_new_input = not is_resume
            self._note_call(invocation, inputs)
        else:
            frames.abandon(run_id, id(self))

    @staticmethod
    def _note_call(invocation: Invocation, inputs: object) -> None:
        configurable, context, is_async = origin.callers_settings()
        invocation.know_secrets_in(
            [part for part in (configurable or None, context) if part is not None]
        )
        given = {
            "configurable": list(configurable),
            "context": context is not None,
            "is_async": is_async,
            **origin.stopping_points(),
        }
        invocation.recipe.update((name, value) for name, value in given.items() if value)
        if inputs is None or isinstance(inputs, Command):
            answer = {"after_step": invocation.last_step, "value": inputs and inputs.resume}
            invocation.recipe.setdefault("resumes", []).append(answer)
        if invocation.exchanges is not None:
            _http.install()

    def _begin_step(
        self,
        frame: Frame,
        graph: Frame,
        invocation: Invocation,
        inputs: object,
        metadata: Mapping[str, Any],
    ) -> None:
        name = metadata["langgraph_node"]
        outer = graph.step
        with invocation.lock:
            if graph.superstep is None or graph.superstep[0] != metadata["langgraph_step"]:
                invocation.rounds += 1
                graph.superstep = metadata["langgraph_step"], invocation.rounds
        layouts = [self._layout]
        path = name
        ancestors = []
        if outer is not None and outer.index is not None:
            layouts = outer.node.subgraphs if outer.node else self._layout.called_graphs
            path = f"{outer.path}/{name}"
            ancestors = [*outer.ancestors, outer.index]
        layout = next((one for one in layouts if name in one.nodes), None)
        node = layout.nodes[name] if layout else None
        frame.role = "step"
        round = graph.superstep[1]
        position = metadata.get("langgraph_path")
        frame.step = Step(
            name, path, layout, node, round, ancestors, outer, inputs, position, graph.offered
        )
        # An entrypoint is in no layout.
        function = None if node or name == START else origin.running_function()
        frame.step.location = node.location if node else _location_of(function)
        if name != START and graph.is_new_input:
            graph.is_new_input = False
            # The steps of a thread are numbered on from its last run.
            frame.step.replaced = sorted(graph.offered) if metadata["langgraph_step"] > 1 else []
        if name != START and not frame.step.begin(invocation):
            raise Halted(f"Argus halted the run before `{path}`")
        frame.catches = caught.listen(node.reach if node else reach_of(function))
        if outer is None and PUSH in metadata.get("langgraph_triggers", ()):
            invocation.recipe.setdefault("sent", []).append(frame.step.index)

    @staticmethod
    def _begin_task(
        frame: Frame,
        outer: Step,
        invocation: Invocation,
        inputs: object,
        metadata: Mapping[str, Any],
    ) -> None:
        """A `@task` is a step inside the entrypoint, node or task that called it."""
        if outer.index is None:
            return
        with invocation.lock:
            invocation.rounds += 1
            round = invocation.rounds
        name = metadata["langgraph_node"]
        position = metadata["langgraph_path"]
        path = f"{outer.path}/{name}"
        ancestors = [*outer.ancestors, outer.index]
        step = Step(name, path, None, None, round, ancestors, outer, inputs, position, set())
        function = origin.running_function()
        step.location = _location_of(function)
        step.is_task = True
        frame.role = "step"
        frame.step = step
        frame.catches = None
        if not step.begin(invocation):
            raise Halted(f"Argus halted the run before `{path}`")
        frame.catches = caught.listen(reach_of(function))

    @_guarded
    def _end(self, output: object, error: BaseException | None, run_id: UUID) -> None:
        frame = live.get(run_id)
        if frame is None or (root := frame.root) is None or root.handler is not self:
            return
        # An entrypoint's tasks go on without it, until the run ends.
        if not (frame.role == "step" and frame.step and frame.step.is_entrypoint()):
            del live[run_id]
            root.open.discard(run_id)
        if frame.catches and frame.role != "chain":
            tracing.stop(frame.catches)
        guests = root.guest_validators.pop(run_id, ())
        if error is not None and frame.role in ("step", "call"):
            root.invocation.know_secrets_in(_failures.variables_of(error))
        if frame.role == "root":
            self._end_root(root, run_id, output, error)
        elif (step := frame.step) is None:
            return
        elif frame.role == "step":
            step.returned(output) if error is None else step.raised(error)
            step.note_catches(frame.catches)
            step.end(root.invocation, [*self._validators, *guests])
        elif frame.role == "router" and step.node and frame.name and error is None:
            step.route(output, step.node.path_maps[frame.name])
            # What it sends on is not lost.
            sent = output if isinstance(output, (list, tuple)) else [output]
            if frame.given and not any(isinstance(target, Send) for target in sent):
                step.note_router(*frame.given)
        elif frame.call is not None and step.index is not None:
            if error is None:
                frame.call.take(output)
                if step.outer and isinstance(output, Command) and output.graph == Command.PARENT:
                    step.outer.awaited.append((frame.call.name, output))
                if frame.catches:
                    frame.call.note_catches(frame.catches)
                    step.swallowed += (cause for cause in frame.catches.causes if cause.is_pause)
            elif (failure := failures.describe(error)) is not None:
                frame.call.error = failure
            else:
                return
            frame.call.end(root.invocation, step.index)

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

    def _finished(self, output: object, *, run_id: UUID, **_: Any) -> None:
        self._end(output, None, run_id)

    def _failed(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self._end(None, error, run_id)

    on_chain_end = on_llm_end = on_tool_end = on_retriever_end = _finished  # type: ignore[assignment]
    on_chain_error = on_llm_error = on_tool_error = on_retriever_error = _failed

    def _begin_call(self, kind: str, serialized: Any, event: dict[str, Any]) -> Call | None:
        frame = self._enter(event["run_id"], live.get(event["parent_run_id"]), "call")
        if frame is None or frame.step is None:
            return None
        metadata = event.get("metadata") or {}
        model = metadata.get("ls_model_name") if kind == "model" else None
        name = model or (serialized or {}).get("name") or event.get("name") or kind
        # An agent with no name of its own goes by the node that runs it.
        outer = frame.step.outer
        agent = metadata.get("lc_agent_name") or (outer.name if outer else None)
        frame.call = Call(kind, str(name), str(agent) if agent else None, frame.tool_call)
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
            live[event["run_id"]].catches = caught.listen(reach_of(tool))

    @_guarded
    def on_retriever_start(self, serialized: object, query: str, **event: Any) -> None:
        if call := self._begin_call("retriever", serialized, event):
            call.arguments = query

    def on_interrupt(self, event: Any) -> None:
        frame = live.get(event.run_id)
        if frame and frame.root and frame.role == "root":
            frame.root.is_paused = True
