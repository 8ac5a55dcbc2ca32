"""The exceptions that a node catches are seen, and seeing them changes nothing."""

import asyncio
import bdb
import contextlib
import functools
import gc
import os
import signal
import sys
import threading
import traceback
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import httpx
import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import RetryPolicy, interrupt

import argus
from argus._langgraph import effects, reach, source
from argus._langgraph.caught import responses, tracing
from support import State, chain, fired, stored_bytes, traced

pytestmark = pytest.mark.skipif(
    sys.version_info < (3, 11) or sys.gettrace() is not None, reason="Argus does not trace here"
)


@pytest.fixture(autouse=True)
def nothing_is_left_on():
    yield
    left_on = sys.gettrace()
    sys.settrace(None)
    assert left_on is None
    assert not tracing._flows


def ask(is_up=False):
    if not is_up:
        raise ConnectionError("unreachable")
    return 0.0062


def bill(state):
    return {"answer": f"Amount due: {state.get('data')} euros."}


def blamed(trace):
    return [node for kind, node in fired(trace) if kind == "swallowed_error"]


def keeps_default(state):
    rate = 1.0
    try:  # noqa: SIM105
        rate = ask()
    except Exception:
        pass
    return {"data": rate}


def suppresses(state):
    rate = 1.0
    with contextlib.suppress(Exception):
        rate = ask()
    return {"data": rate}


def rate_or_one(is_up=False):
    try:
        return ask(is_up)
    except Exception:
        return 1.0


def through_helper(state):
    rate = rate_or_one()
    return {"data": rate}


def answers(status):
    transport = httpx.MockTransport(lambda request: httpx.Response(status, json={}))
    return httpx.Client(transport=transport)


def ignores_status(state):
    response = answers(503).get("http://bank.test")
    return {"data": response.json().get("rate", 1.0)}


def succeeds(state):
    return {"data": rate_or_one(is_up=True)}


def retries(state):
    rate = 1.0
    for is_up in (False, True):
        with contextlib.suppress(ConnectionError):
            rate = ask(is_up)
    return {"data": rate}


def has_backup(state):
    try:
        rate = ask()
    except Exception:
        rate = ask(is_up=True)
    return {"data": rate}


def expects_absence(state):
    try:
        rate = state["numbers"][0]
    except KeyError:
        rate = 1.0
    return {"data": rate}


def discards_inner_result(state, depth=0):
    if depth == 0:
        discards_inner_result(state, 1)
    try:
        return {"data": ask(is_up=depth == 0)}
    except Exception:
        return {"data": 1.0}


def logged(function):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args)

    return wrapper


logged_rate = logged(rate_or_one)


@logged
def shares_decorator(state):
    rate = logged_rate()
    if rate == 1.0:
        rate = ask(is_up=True)
    return {"data": rate}


@pytest.mark.parametrize("node", [keeps_default, suppresses, through_helper, ignores_status])
def test_a_made_up_result_is_reported(node):
    assert blamed(traced(chain(node, bill))) == [node.__name__]


@pytest.mark.parametrize(
    "node",
    [succeeds, retries, has_backup, expects_absence, discards_inner_result, shares_decorator],
)
def test_a_real_result_is_not_reported(node):
    assert fired(traced(chain(node, bill))) == []


def test_a_nested_graph_and_a_retried_node():
    inner = chain(keeps_default, bill).compile()
    assert blamed(traced(chain(("inner", inner)))) == ["inner/keeps_default"]
    turns = iter([False, True])

    def flaky(state):
        return {"data": rate_or_one(is_up := next(turns)), "numbers": [ask(is_up)]}

    graph = StateGraph(State).add_edge(START, "flaky")
    graph.add_node(flaky, retry_policy=RetryPolicy(initial_interval=0, jitter=False))
    assert blamed(traced(graph)) == []


@pytest.mark.parametrize("is_async", [False, True])
def test_concurrent_runs_are_kept_apart(is_async):
    def fetch(state):
        rate = rate_or_one(state["question"] == "up")
        threading.Event().wait(0.002)
        return {"data": rate}

    async def afetch(state):
        rate = rate_or_one(state["question"] == "up")
        await asyncio.sleep(0.002)
        return {"data": rate}

    watchers = [argus.ArgusWatcher() for _ in range(12)]
    node = ("fetch", afetch if is_async else fetch)
    apps = [watcher.watch(chain(node, bill).compile()) for watcher in watchers]
    runs = list(zip(apps, [{"question": "up"}, {"question": "down"}] * 6, strict=True))

    async def together():
        await asyncio.gather(*(app.ainvoke(state) for app, state in runs))

    if is_async:
        asyncio.run(together())
    else:
        with ThreadPoolExecutor(6) as pool:
            list(pool.map(lambda run: run[0].invoke(run[1]), runs))
    assert [blamed(watcher.finalize()) for watcher in watchers] == [[], ["fetch"]] * 6


def test_a_cancelled_run_leaves_nothing_on():
    async def waits(state):
        rate = rate_or_one()
        await asyncio.sleep(60)
        return {"data": rate}

    with argus.ArgusWatcher() as watcher, pytest.raises(asyncio.TimeoutError):
        asyncio.run(asyncio.wait_for(watcher.watch(chain(waits).compile()).ainvoke({}), 0.1))


def test_a_step_that_another_thread_ends_leaves_nothing_on():
    catches = tracing.start(ask.__code__, may_trace=True)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(tracing.stop, catches).result()
    ask(is_up=True)
    assert sys.gettrace() is None


def test_a_tracer_that_the_program_puts_back_goes_away():
    saved = []

    def saves(state):
        saved.append(sys.gettrace())
        return {"data": rate_or_one(is_up=True)}

    traced(chain(saves))
    sys.settrace(saved[0])
    ask(is_up=True)
    assert sys.gettrace() is None


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_is_not_traced():
    def forks(state):
        if (child := os.fork()) == 0:
            os._exit(sys.gettrace() is not None)
        return {"data": rate_or_one(is_up=True), "numbers": [os.waitpid(child, 0)[1]]}

    assert traced(chain(forks)).steps[0].update["numbers"] == [0]


def test_a_debugger_started_in_a_node_stops_at_the_next_line():
    stops = []

    class Debugger(bdb.Bdb):
        def user_line(self, frame):
            stops.append(frame.f_code.co_name)
            self.set_continue()

    def debugged(state):
        debugger = Debugger()
        debugger.set_trace()
        with contextlib.suppress(KeyError):
            return {"data": state["numbers"]}

    traced(chain(debugged))
    assert stops == ["debugged"]


def test_lines_are_not_followed_for_long():
    def is_followed(frame):
        if hasattr(sys, "monitoring"):
            return any(sys.monitoring.get_local_events(tool, frame.f_code) for tool in (3, 4))
        return frame.f_trace is not None and frame.f_trace_lines

    def counts(state):
        total = rate_or_one()
        for number in range(10_000):
            total += number
        return {"data": is_followed(sys._getframe())}

    assert traced(chain(counts)).steps[0].update == {"data": False}


def test_an_exception_from_a_signal_handler_is_not_lost():
    def expire(*_):
        raise TimeoutError

    def times_out(state):
        lost = 0
        for _ in range(5):
            with contextlib.suppress(TimeoutError):
                signal.setitimer(signal.ITIMER_REAL, 0.0005)
                while signal.getitimer(signal.ITIMER_REAL)[0]:
                    with contextlib.suppress(ConnectionError):
                        ask()
                threading.Event().wait(0.05)
                lost += 1
        return {"data": lost}

    before = signal.signal(signal.SIGALRM, expire)
    try:
        assert traced(chain(times_out)).steps[0].update == {"data": 0}
    finally:
        signal.signal(signal.SIGALRM, before)


def test_an_exception_near_the_recursion_limit_is_unchanged():
    def descend(levels):
        try:
            return descend(levels - 1) if levels else ask()
        except ConnectionError:
            return "caught"

    def room(depth=0):
        try:
            return room(depth + 1)
        except RecursionError:
            return depth

    def deep(state):
        return {"data": [descend(levels - spare) for spare in range(14, 3, -1)]}

    def measures(state):
        return {"data": room()}

    levels = chain(measures).compile().invoke({})["data"]
    assert traced(chain(deep)).steps[0].update == {"data": ["caught"] * 11}


def test_nothing_is_kept_alive():
    class Held:
        pass

    def holds(references):
        held = Held()
        references.append(weakref.ref(held))
        yield rate_or_one()

    def node(state):
        references = []
        list(holds(references))
        return {"data": references[0]() is None}

    gc.disable()
    try:
        assert traced(chain(node)).steps[0].update == {"data": True}
    finally:
        gc.enable()


TOUCHED = []


class Nosy(type):
    def __eq__(cls, other):
        return TOUCHED.append("__eq__")

    def __getattribute__(cls, name):
        TOUCHED.append(name)
        return super().__getattribute__(name)

    __hash__ = type.__hash__


class Lazy(metaclass=Nosy):
    def __getattribute__(self, name):
        TOUCHED.append(name)
        return super().__getattribute__(name)

    def __call__(self):
        return 1


LAZY = Lazy()


def test_looking_for_handlers_runs_none_of_the_programs_code():
    def node(state):
        LAZY()
        return {"data": Lazy}

    TOUCHED.clear()
    reach.reach_of(node)
    effects.effects_of(node, source.definition_of)
    assert TOUCHED == []


def test_a_failed_request_has_no_frame_of_argus():
    def refuse(request):
        raise httpx.ConnectError("refused")

    traced(chain(ignores_status))
    with pytest.raises(httpx.ConnectError) as raised:
        httpx.Client(transport=httpx.MockTransport(refuse)).get("http://bank.test")
    assert responses.__file__ not in [it.filename for it in traceback.extract_tb(raised.tb)]


def test_a_mocked_client_is_left_alone(monkeypatch):
    monkeypatch.setattr(responses, "_hooked", set())
    monkeypatch.setattr(httpx.AsyncClient, "send", httpx.AsyncClient.send)
    with mock.patch("httpx.Client.send") as send:
        send.return_value.json.return_value = {"rate": 2}
        traced(chain(ignores_status))
        assert httpx.Client.send is send


class Mailer:
    def __init__(self, password):
        pass

    def send_email(self, is_up):
        ask(is_up)


def hides_failed_mail(state):
    with contextlib.suppress(Exception):
        Mailer("plum-tree-42").send_email(False)
    return {"answer": "The email has been sent."}


def mails_before_pause(state):
    Mailer("plum-tree-42").send_email(True)
    return {"answer": interrupt("Go on?")}


@pytest.mark.parametrize("node", [hides_failed_mail, mails_before_pause])
def test_a_finding_quotes_no_literal_from_the_source(node):
    with argus.ArgusWatcher() as watcher:
        app = watcher.watch(chain(node).compile(checkpointer=InMemorySaver()))
        app.invoke({}, {"configurable": {"thread_id": "1"}})
    assert argus.flush(30)
    assert b"send_email" in stored_bytes()
    assert b"plum-tree-42" not in stored_bytes()
