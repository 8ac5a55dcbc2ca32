"""`argus.instrument` and `argus.record`: watching any agent from inside its program."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import time
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Mapping
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from argus import _blocks, _failures, _log, _process, _run, _service
from argus._blocks import Block
from argus._config import ArgusConfig, combine
from argus._errors import ConfigError
from argus._invocation import Invocation
from argus._trace import Trace
from argus._wire import stack

_Function = TypeVar("_Function", bound=Callable[..., Any])


def instrument(on_trace: Callable[[Trace], object] | None = None, **options: Any) -> None:
    """Watch every graph and every call to a model in this process, from now on.

    `on_trace` and the options are those of `argus.watch`. A second call replaces the first's.
    """
    config = combine(options.pop("config", None) or _run.follow(), options)
    if config.enabled or _process.current:
        _process.watch(_service.Service(config, on_trace), everything=True)


def record(
    name: str, thread_id: object = None, metadata: Mapping[str, object] | None = None
) -> Recorder:
    """Make what happens inside a `with` block, or in each call of a decorated function, one run."""
    if not isinstance(name, str) or not name.strip():
        raise ConfigError('`record` needs a name, as in @argus.record("support")')
    if metadata is not None and not isinstance(metadata, Mapping):
        raise ConfigError(f"`metadata` must be a dict, not {type(metadata).__name__}")
    thread = None if thread_id is None else _failures.text_of(thread_id)
    return Recorder(_failures.text_of(name), thread, dict(metadata or {}))


class Recorder:
    """What `argus.record` returns. Any number of threads and tasks may use one at once."""

    def __init__(self, name: str, thread_id: str | None, metadata: Mapping[str, object]) -> None:
        self._label = name, thread_id, metadata
        # For each `with` that is open, a list of the block that it opened.
        self._uses: dict[int, list[Block | None]] = {}

    def __enter__(self) -> None:
        use = [self._open()]
        self._uses[id(use)] = use
        _blocks.entered.set(use[0] or _blocks.around())
        _entered_uses.set((*_entered_uses.get(), use))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        entered = _entered_uses.get()
        # In a generator, the block may end in another context than it began in.
        own = [use for use in entered if id(use) in self._uses] or list(self._uses.values())
        use = self._uses.pop(id(own[-1]))
        _entered_uses.set(tuple(other for other in entered if other is not use))
        _close(use[0], error)

    async def __aenter__(self) -> None:
        self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    def __call__(self, function: _Function) -> _Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            with self:
                return await function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            generator = function(*args, **kwargs)
            resume, given = generator.send, None
            with self._for_generator() as block:
                while True:
                    try:
                        with _inside(block):
                            item = resume(given)
                    except StopIteration as end:
                        return end.value
                    try:
                        resume, given = generator.send, (yield item)
                    except BaseException as thrown:
                        resume, given = generator.throw, thrown

        async def generate_async(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
            generator = function(*args, **kwargs)
            resume, given = generator.asend, None
            with self._for_generator() as block:
                while True:
                    try:
                        with _inside(block):
                            item = await resume(given)
                    except StopAsyncIteration:
                        return
                    try:
                        resume, given = generator.asend, (yield item)
                    except BaseException as thrown:
                        resume, given = generator.athrow, thrown

        wrapper: Callable[..., Any] = call
        if any(map(inspect.iscoroutinefunction, (function, type(function).__call__))):
            wrapper = call_async
        elif inspect.isgeneratorfunction(function):
            wrapper = generate
        elif inspect.isasyncgenfunction(function):
            wrapper = generate_async
        return cast(_Function, functools.wraps(function)(wrapper))

    @contextlib.contextmanager
    def _for_generator(self) -> Iterator[Block | None]:
        """A generator's consumer is outside its block, and may resume it on any thread."""
        block = self._open()
        try:
            yield block
        except BaseException as error:
            _close(block, error)
            raise
        _close(block, None)

    def _open(self) -> Block | None:
        """None inside another block, which then owns the run, or if watching is off."""
        if _blocks.around() or not _watch_blocks():
            return None
        block = Block(*self._label)
        _blocks.unended[block.number] = block
        return block


_entered_uses: ContextVar[tuple[list[Block | None], ...]] = ContextVar("argus_uses", default=())
_default_config = functools.lru_cache(1)(lambda folder: ArgusConfig())


def _watch_blocks() -> bool:
    """Return whether watching is on."""
    _run.follow()
    if _process.current and _process.current.watches_everything:
        return bool(_process.current.config.enabled)
    config = _default_config(os.getcwd())
    if config.enabled and not (_process.current and _process.current.config is config):
        _process.watch(_service.Service(config, None), everything=False)
    return bool(config.enabled)


@contextlib.contextmanager
def _inside(block: Block | None) -> Iterator[None]:
    outer = _blocks.entered.get()
    _blocks.entered.set(block or outer)
    try:
        yield
    finally:
        _blocks.entered.set(outer)


def _close(block: Block | None, error: BaseException | None) -> None:
    if block is None or not block.is_open or (process := _process.current) is None:
        return
    try:
        block.close()
        # A web framework's way to answer with "not found" or the like is no failure.
        if type(error).__name__ == "HTTPException" and getattr(error, "status_code", 500) < 500:
            error = None
        crash = stack.crash_of(error) if isinstance(error, Exception) else None
        is_cancelled = error is not None and not isinstance(error, (Exception, SystemExit))
        process.collector.cut_off(block.number)
        process.collector.later(
            functools.partial(_end, process, block, is_cancelled, crash, time.time())
        )
    except Exception as fault:
        _log.own_fault("ending a block", fault)


def _end(
    process: _process.Process,
    block: Block,
    is_cancelled: bool,
    crash: stack.Crash | None,
    now: float,
) -> None:
    has_calls = process.add_calls_of(block, is_cancelled, crash)
    del _blocks.unended[block.number]

    def start() -> Invocation:
        label = os.urandom(16).hex(), block.name, block.thread_id, block.metadata
        return Invocation(process.config, process.config._watch.start(*label, None), None)

    invocation = block.invocation or (
        None if block.is_in_graph else process.keeper.begin(start, None)
    )
    if invocation is None:
        return
    with invocation.lock:
        invocation.has_caller = False
        if (recording := invocation.recording) is not None:
            # Unless the block failed after it, a graph's own ending stands.
            if not has_calls and (
                invocation.status is None or (crash and invocation.status != "failed")
            ):
                invocation.status = (
                    "failed" if crash else "cancelled" if is_cancelled else "completed"
                )
                recording.know_secrets_in(crash.texts if crash else [])
                recording.end(invocation.status, None, crash.failure if crash else None)
            recording.set_times(block.started_at, now)
    process.keeper.ended(invocation)
