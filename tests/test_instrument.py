"""`argus.instrument` and `argus.record`. They hook a process for good, so each test has its own."""

import signal
import subprocess
import sys
import time

import pytest

import argus
from model_apis import playing
from stories import DONE
from support import alarms, cli_json, program, python, stored_bytes
from test_wire import BOOK, FIND, FREE


def runs_of(body):
    result = python(program(body))
    assert "Traceback" not in result.stderr and "unaffected" not in result.stderr, result.stderr
    return sorted(cli_json("runs"), key=lambda run: run["started_at"])


def calls(runs):
    return [(run["graph"], run["usage"]["model_calls"]) for run in runs]


def start(body):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, program(body)], text=True, **pipes)


def test_instrument_watches_from_then_on_with_its_options(model):
    model(playing(FREE, FIND, BOOK, DONE))
    [run] = runs_of("""
        import argus, marina
        marina.converse()
        traces = []
        argus.instrument(redact_keys=["boat"], on_trace=traces.append)
        marina.converse()
        assert argus.flush() and traces[0].forensics.root_cause.tool == "book_berth"
    """)
    assert (alarms(run), b"Petrel" in stored_bytes()) == (["tool_failure"], False)


def test_instrument_watches_a_graph_that_was_compiled_before():
    [run] = runs_of("""
        import argus
        from typing import TypedDict
        from langgraph.graph import START, StateGraph
        graph = StateGraph(TypedDict("State", {"answer": str}))
        graph.add_node("typo", lambda _: {"anser": "42"})
        app = graph.add_edge(START, "typo").compile()
        argus.instrument()
        app.invoke({})
    """)
    assert alarms(run) == ["unknown_field"]


def test_a_server_that_never_exits_stores_and_alarms_and_a_later_turn_is_a_new_run(model):
    model(playing(FIND, BOOK, DONE, "You are welcome."))
    with start("""
        import argus, marina
        argus.instrument()
        marina.converse(messages=(messages := []))
        marina.converse(input(), messages=messages)
    """) as server:
        assert "went wrong at tool `book_berth`" in server.stderr.readline()
        assert len(cli_json("runs")) == 1
        server.communicate("Thank you.\n")
    later, first = cli_json("runs")
    assert (alarms(first), alarms(later), later["usage"]["model_calls"]) == (
        ["tool_failure"],
        [],
        1,
    )
    assert first["thread_id"] == later["thread_id"] is not None


@pytest.mark.parametrize("handler", ["signal.SIG_DFL", "lambda *_: stop.set()"])
def test_sigterm_stores_an_open_conversation_once(model, handler):
    model(playing(FIND, FREE))
    with start(f"""
        import argus, marina, signal, threading
        stop = threading.Event()
        argus.instrument()
        signal.signal(signal.SIGTERM, {handler})
        def find_berth(boat):
            print(flush=True)
            stop.wait(60)
            return "BR-20417"
        marina.converse(tools={{"find_berth": find_berth}})
    """) as server:
        server.stdout.readline()
        time.sleep(0.2)
        server.terminate()
    [run] = cli_json("runs")
    expected = (-signal.SIGTERM, "cancelled") if handler == "signal.SIG_DFL" else (0, "completed")
    assert (server.returncode, run["status"]) == expected


def test_a_forked_worker_stores_its_own_runs_and_not_its_parents(model):
    model(playing(FREE))
    runs = runs_of("""
        import argus, marina, multiprocessing
        argus.instrument()
        marina.converse()
        worker = multiprocessing.get_context("fork").Process(target=marina.converse)
        worker.start(), worker.join()
    """)
    assert calls(runs) == [("agent", 1), ("agent", 1)]


def test_a_block_is_one_run_and_nothing_outside_it_is_watched(model):
    model(playing(FREE))
    [run] = runs_of("""
        import argus, marina, threading
        marina.converse()
        with argus.record("desk", thread_id=7, metadata={"user": "u1"}):
            marina.converse("One?")
            with argus.record("inner"):
                marina.converse("Two?")
            thread = threading.Thread(target=marina.converse)
            thread.start(), thread.join()
        marina.converse()
    """)
    assert (calls([run]), run["thread_id"], run["metadata"]) == ([("desk", 3)], "7", {"user": "u1"})


def test_each_call_of_any_kind_of_decorated_function_is_a_run(model):
    model(playing(FREE))
    runs = runs_of("""
        import argus, asyncio, marina
        @argus.record("plain")
        def plain():
            return marina.converse()
        @argus.record("task")
        async def task():
            marina.converse()
            await asyncio.sleep(0.01)
            return await asyncio.to_thread(marina.converse)
        @argus.record("generator")
        def generator():
            yield marina.converse()
            yield marina.converse()
        @argus.record("stream")
        async def stream():
            yield marina.converse()
        async def main():
            await asyncio.gather(task(), task())
            assert [one async for one in stream()] == [plain()]
            async with argus.record("block"):
                marina.converse()
        for _ in generator():
            marina.converse()
        asyncio.run(main())
    """)
    assert calls(runs) == [
        ("generator", 2),
        ("task", 2),
        ("task", 2),
        ("stream", 1),
        ("plain", 1),
        ("block", 1),
    ]


def test_a_block_records_the_exception_that_leaves_it(model):
    model(playing(("book_berth", {"berth_id": "BR-0"})))
    tool, bare = runs_of("""
        import argus, marina, contextlib
        with contextlib.suppress(LookupError), argus.record("tool"):
            marina.converse("Book BR-0.")
        with contextlib.suppress(ZeroDivisionError), argus.record("bare"):
            1 / 0
    """)
    assert (alarms(tool), tool["forensics"]["root_cause"]["tool"]) == (["crash"], "book_berth")
    assert "ZeroDivisionError" in bare["forensics"]["root_cause"]["explanation"]


def test_graphs_and_calls_in_a_block_are_one_run(model):
    model(playing(FREE))
    [run] = runs_of("""
        import argus, marina
        from langgraph.graph import START, StateGraph
        graph = StateGraph(dict).add_node("count", lambda _: {"boats": 3}).add_edge(START, "count")
        app = graph.compile()
        with argus.record("desk"):
            marina.converse("One?")
            app.invoke({})
            marina.converse("Two?")
        app.invoke({})
    """)
    nodes = [step["node"] for step in cli_json("show")[0]["steps"]]
    assert (run["graph"], run["status"], nodes) == (
        "desk",
        "completed",
        ["assistant", "count", "assistant"],
    )


def test_turned_off_it_hooks_nothing(model, monkeypatch):
    model(playing(FREE))
    monkeypatch.setenv("ARGUS_ENABLED", "false")
    assert not runs_of("""
        import argus, httpx, marina
        before = httpx.Client._transport_for_url
        argus.instrument()
        with argus.record("desk"):
            marina.converse()
        assert httpx.Client._transport_for_url is before
    """)


def test_mistakes_are_named():
    with pytest.raises(argus.ConfigError, match="needs a name"):
        argus.record(print)
    with pytest.raises(argus.ConfigError, match="did you mean `redact_keys`"):
        argus.instrument(redact_key=["pin"])


def test_on_trace_may_call_a_model_and_wait_for_the_program(model):
    model(playing(FREE))
    runs = runs_of("""
        import argus, marina, threading
        lock = threading.Lock()
        def on_trace(trace):
            with lock:
                marina.converse("Explain it.")
        argus.instrument(on_trace=on_trace)
        marina.converse()
        with lock:
            assert not argus.flush(0.1)
        assert argus.flush() and argus.flush()
    """)
    assert calls(runs) == [("agent", 1)]


def test_a_block_in_a_web_handler_ends_however_the_handler_does(model):
    model(playing(FREE))
    runs = runs_of("""
        import argus, fastapi, marina
        from fastapi.testclient import TestClient
        def words():
            with argus.record("stream"):
                yield marina.converse()
        @argus.record("missing")
        def missing():
            raise fastapi.HTTPException(404)
        app = fastapi.FastAPI()
        app.get("/stream")(lambda: fastapi.responses.StreamingResponse(words()))
        app.get("/missing")(missing)
        assert TestClient(app).get("/stream").text
        assert TestClient(app).get("/missing").status_code == 404
    """)
    assert (calls(runs), [alarms(run) for run in runs]) == (
        [("stream", 1), ("missing", 0)],
        [[], []],
    )
