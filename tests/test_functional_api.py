"""Each `@task` is a step of whatever called it, and behaves as it does unwatched."""

import asyncio
import time
from pathlib import Path

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import entrypoint, task
from langgraph.types import Command, RetryPolicy, interrupt

import argus
from support import ToolModel, chain, fine, fired, typo

THREAD = {"configurable": {"thread_id": "t"}}
RETRY = RetryPolicy(initial_interval=0.001, jitter=False, max_attempts=3)


@task
def double(number):
    return number * 2


@task
def quadruple(number):
    return double(double(number).result()).result()


@task
def divide(number):
    return number / 0


@task
def delegate(number):
    return divide(number).result()


@task
async def adouble(number):
    await asyncio.sleep(0)
    return number * 2


@task
async def aquadruple(number):
    return await adouble(await adouble(number))


@task
async def adivide(number):
    return number / 0


@task(name="renamed")
def echo(value):
    return value


@task(retry_policy=RETRY)
def flaky(failures):
    if next(failures, None):
        raise ConnectionError("the line dropped")
    return "Connected."


@task
def ask(question):
    return interrupt(question)


def flow(body, **options):
    def sync(given):
        return body(given)

    async def in_loop(given):
        return await body(given)

    function = in_loop if asyncio.iscoroutinefunction(body) else sync
    function.__name__ = "flow"
    return entrypoint(**options)(function)


def call(app, body, given):
    if asyncio.iscoroutinefunction(body):
        return asyncio.run(app.ainvoke(given, THREAD))
    return app.invoke(given, THREAD)


def is_inside(location, a_task):
    path, line = location.rsplit(":", 1)
    first = a_task.__wrapped__.__code__.co_firstlineno
    return Path(path).name == Path(__file__).name and first <= int(line) <= first + 3


def in_parallel(number):
    return [future.result() for future in [double(n) for n in range(number)]]


async def awaited(number):
    return await aquadruple(number)


async def gathered(number):
    return await asyncio.gather(*map(adouble, range(number)))


async def sync_task_awaited(number):
    return await double(number)


async def awaited_crash(number):
    return await adivide(await adouble(number))


def falls_back(number):
    try:
        return divide(number).result()
    except ZeroDivisionError:
        return double(number).result()


async def gathers_errors(number):
    results = await asyncio.gather(adivide(number), adouble(number), return_exceptions=True)
    return [result for result in results if not isinstance(result, Exception)]


ODD = [None, "", [], {}, 0, {"key": 1}, [("a", 1)], (1, 2), {1: 2}, b"\xff"]
HEALTHY = {
    "one": (lambda n: double(n).result(), ["double"]),
    "by keyword": (lambda n: double(number=n).result(), ["double"]),
    "parallel": (in_parallel, ["double"] * 4),
    "many times": (lambda n: [double(i).result() for i in range(30)], ["double"] * 30),
    "same arguments": (lambda n: [double(n).result() for _ in range(8)], ["double"] * 8),
    "nested": (lambda n: quadruple(n).result(), ["quadruple", *["quadruple/double"] * 2]),
    "async nested": (awaited, ["aquadruple", *["aquadruple/adouble"] * 2]),
    "async parallel": (gathered, ["adouble"] * 4),
    "sync task awaited": (sync_task_awaited, ["double"]),
    "any result": (lambda n: [echo(value).result() for value in ODD], ["renamed"] * len(ODD)),
    "retried": (lambda n: flaky(iter([1, 1])).result(), ["flaky"] * 3),
    "caught": (falls_back, ["divide", "double"]),
    "async caught": (gathers_errors, ["adivide", "adouble"]),
}


@pytest.mark.parametrize(("body", "tasks"), HEALTHY.values(), ids=HEALTHY)
def test_each_task_is_a_step(body, tasks):
    app = flow(body)
    with argus.ArgusWatcher(app) as watcher:
        assert call(watcher.graph, body, 4) == call(app, body, 4)
    trace = watcher.get_trace()
    assert [step.node for step in trace.steps] == ["flow", *(f"flow/{name}" for name in tasks)]
    assert all(Path(__file__).name in step.location for step in trace.steps)
    assert (trace.status, fired(trace)) == ("completed", [])


def crashes_after_a_catch(number):
    falls_back(number)
    return flaky(iter([1] * 3)).result()


CRASHES = {
    "one": (lambda n: divide(double(n).result()).result(), "divide", divide),
    "nested": (lambda n: delegate(n).result(), "delegate/divide", divide),
    "parallel": (lambda n: [f.result() for f in [double(n), divide(n)]], "divide", divide),
    "async": (awaited_crash, "adivide", adivide),
    "retries run out": (lambda n: flaky(iter([1] * 3)).result(), "flaky", flaky),
    "after a catch": (crashes_after_a_catch, "flaky", flaky),
}


@pytest.mark.parametrize(("body", "path", "culprit"), CRASHES.values(), ids=CRASHES)
def test_a_crash_is_blamed_on_its_task(body, path, culprit):
    watcher = argus.ArgusWatcher(flow(body))
    with pytest.raises((ZeroDivisionError, ConnectionError)):
        call(watcher.graph, body, 4)
    trace = watcher.finalize()
    assert fired(trace) == [("crash", f"flow/{path}")]
    assert trace.forensics.root_cause.node == f"flow/{path}"
    assert is_inside(trace.forensics.root_cause.location, culprit)


def test_a_caught_task_is_not_blamed_for_a_later_crash():
    with argus.ArgusWatcher() as watcher, pytest.raises(AttributeError):
        watcher.watch(flow(lambda n: falls_back(n).upper())).invoke(4)
    assert fired(watcher.get_trace()) == [("crash", "flow")]
    assert watcher.get_trace().forensics.root_cause.node == "flow"


def test_a_task_inside_a_node():
    app = chain(("work", lambda state: {"numbers": in_parallel(2)}), fine).compile()
    with argus.ArgusWatcher(app) as watcher:
        assert watcher.graph.invoke({}) == app.invoke({})
    trace = watcher.get_trace()
    assert [step.node for step in trace.steps] == ["work", "work/double", "work/double", "fine"]
    assert fired(trace) == []


def test_a_crash_of_a_task_inside_a_node():
    app = chain(fine, ("work", lambda state: {"data": divide(1).result()})).compile()
    with argus.ArgusWatcher(app) as watcher, pytest.raises(ZeroDivisionError):
        watcher.graph.invoke({})
    assert fired(watcher.get_trace()) == [("crash", "work/divide")]
    assert is_inside(watcher.get_trace().forensics.root_cause.location, divide)


def pauses(number):
    return [double(number).result(), interrupt("Go on?")]


def pauses_in_a_task(number):
    return [double(number).result(), ask("Go on?").result()]


async def pauses_in_a_loop(number):
    return [await double(number), interrupt("Go on?")]


@pytest.mark.parametrize("body", [pauses, pauses_in_a_task, pauses_in_a_loop])
def test_a_finished_task_is_not_recorded_again_on_resume(body):
    with argus.ArgusWatcher(flow(body, checkpointer=InMemorySaver())) as watcher:
        assert "__interrupt__" in call(watcher.graph, body, 4)
        assert call(watcher.graph, body, Command(resume="Yes.")) == [8, "Yes."]
    trace = watcher.get_trace()
    assert [step.node for step in trace.steps].count("flow/double") == 1
    assert (trace.status, fired(trace)) == ("completed", [])


@task
def slow(number):
    time.sleep(0.02)
    return number


def test_tasks_that_start_after_a_crash_are_no_runs_of_their_own():
    traces = []
    app = flow(lambda n: [future.result() for future in [divide(n), *map(slow, range(8))]])
    with pytest.raises(ZeroDivisionError):
        argus.watch(app, on_trace=traces.append).invoke(4, {"max_concurrency": 2})
    assert argus.flush(30)
    assert [(t.status, fired(t)) for t in traces] == [("failed", [("crash", "flow/divide")])]


def test_a_task_that_nobody_waits_for_is_a_step():
    traces = []
    app = flow(lambda n: len([slow(n), slow(n)]))
    argus.watch(app, on_trace=traces.append).invoke(4, {"max_concurrency": 1})
    assert argus.flush(30)
    assert [[step.node for step in t.steps] for t in traces] == [["flow", "flow/slow", "flow/slow"]]


@task
def write(reply):
    return ToolModel(messages=iter([reply])).invoke("Write to the customer.").content


@pytest.mark.parametrize(
    ("reply", "kind"),
    [("Dear [Customer Name], it has shipped.", "placeholder_output"), ("", "empty_output")],
)
def test_a_text_that_a_task_returns_is_judged(reply, kind):
    with argus.ArgusWatcher(flow(lambda given: write(reply).result())) as watcher:
        watcher.graph.invoke(4)
    assert fired(watcher.get_trace()) == [(kind, "flow/write")]


def test_a_graph_inside_an_entrypoint_is_judged():
    inner = chain(typo, fine).compile()

    @entrypoint()
    def outer(state):
        return inner.invoke(state)

    with argus.ArgusWatcher(outer) as watcher:
        watcher.graph.invoke({})
    assert fired(watcher.get_trace()) == [("unknown_field", "outer/typo")]
