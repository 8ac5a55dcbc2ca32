"""`argus.watch`, alone and behind a real web server."""

import asyncio
import contextlib
import multiprocessing
import socket
import subprocess
import sys
import threading
import uuid

import httpx
import pytest
import uvicorn
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState

import argus
from argus import _queue, _service, _storage
from support import ToolModel, chain, cli_json, fine, fired, python, script, typo


def test_each_invocation_is_handed_over_and_stored_under_the_callers_id():
    traces, run_id = [], uuid.uuid4()
    app = argus.watch(chain(typo), name="orders", on_trace=traces.append, strict=True)
    app.invoke({}, {"run_id": run_id})
    assert argus.flush(30)
    [run] = cli_json("runs", "--graph", "orders")
    assert run["id"] == traces[0].id == str(run_id)


def test_notices_go_to_the_logger_once_for_each_fault(caplog, capsys):
    argus.watch(chain(typo)).batch([{}] * 5)
    argus.watch(chain(("other", typo))).invoke({})
    assert argus.flush(30)
    assert len(caplog.messages) == 2 and "`other`" in caplog.messages[1]
    assert capsys.readouterr().err == ""


def test_an_on_trace_that_raises_does_not_reach_the_caller(caplog):
    assert argus.watch(chain(fine), on_trace=lambda _: 1 / 0).invoke({})["answer"]
    assert "on_trace raised ZeroDivisionError" in caplog.text


def test_an_earlier_turn_does_not_fire_again():
    model = ToolModel(messages=iter(["", "It is noon."]))

    def chat(state):
        return {"messages": [*state["messages"], model.invoke(state["messages"])]}

    traces, graph = [], chain(chat, state=MessagesState).compile(checkpointer=InMemorySaver())
    app = argus.watch(graph, on_trace=traces.append)
    for text in ("Write my essay.", "What time is it?"):
        app.invoke({"messages": [text]}, {"configurable": {"thread_id": "t"}})
    assert [fired(trace) for trace in traces] == [[("empty_output", "chat")], []]
    assert traces[0].id != traces[1].id and traces[1].thread_id == "t"


@contextlib.contextmanager
def locked_store():
    argus.watch(chain(fine)).invoke({})
    assert argus.flush(30)
    hold = "db = sqlite3.connect('.argus/runs/argus.db'); db.execute('BEGIN IMMEDIATE')"
    command = [sys.executable, "-uc", f"import sqlite3; {hold}; print(); open(0).read()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield


def test_runs_wait_for_a_locked_store_and_hold_up_nothing():
    before = argus.dropped_runs()
    with locked_store():
        assert len(asyncio.run(argus.watch(chain(fine)).abatch([{}] * 10))) == 10
        assert not argus.flush(0.5)
        worker = multiprocessing.get_context("fork").Process(target=int)
        worker.start()
        worker.join()
    assert argus.flush(30)
    assert (len(cli_json("runs")), argus.dropped_runs()) == (11, before)


def test_what_does_not_fit_while_the_store_is_locked_is_counted(monkeypatch):
    monkeypatch.setattr(_queue, "CAPACITY_BYTES", 100_000)
    app, before = argus.watch(chain(fine)), argus.dropped_runs()
    with locked_store():
        for _ in range(30):
            app.invoke({"data": "x" * 20_000})
        assert _service._queue.drain(30)
    assert not argus.flush(30)
    lost = argus.dropped_runs() - before
    assert lost > 0 and len(cli_json("runs", "--limit", "99")) + lost == 31
    assert argus.flush(30)


def test_a_full_queue_loses_nothing_while_the_store_works(monkeypatch):
    monkeypatch.setattr(_queue, "CAPACITY_BYTES", 1)
    asyncio.run(argus.watch(chain(fine)).abatch([{}] * 100))
    assert argus.flush(30)
    assert len(cli_json("runs", "--limit", "999")) == 100


def test_a_backlog_is_stored_in_few_calls(monkeypatch):
    sizes, save, gate, traces = [], _storage.save, threading.Event(), []

    def slow_save(runs, config, **how):
        sizes.append(len(runs))
        assert gate.wait(30)
        return save(runs, config, **how)

    monkeypatch.setattr(_storage, "save", slow_save)
    asyncio.run(argus.watch(chain(fine), on_trace=traces.append).abatch([{}] * 10))
    gate.set()
    assert argus.flush(30)
    assert len(sizes) <= 2 and (len(traces), len(cli_json("runs"))) == (10, 10)


def test_a_run_id_that_is_used_again_keeps_both_runs():
    traces, config = [], {"run_id": uuid.uuid4()}
    argus.watch(chain(typo), on_trace=traces.append).invoke({}, config)
    argus.watch(chain(fine), on_trace=traces.append).invoke({}, config)
    assert argus.flush(30)
    assert [len(cli_json("show", trace.id)[0]["detections"]) for trace in traces] == [1, 0]

    call = f"graph.compile().invoke({{}}, {{'run_id': uuid.UUID('{config['run_id']}')}})"
    retry = f"import uuid; graph = chain(('third', typo)); argus.ArgusWatcher(graph); {call}"
    told = python(script(retry)).stderr.split()[-1]
    assert cli_json("show", told)[0]["steps"][0]["node"] == "third"
    assert len(cli_json("runs")) == 3


@pytest.fixture
def service():
    traces, all_traced = [], threading.Event()

    async def answer(state):
        question = state["messages"][-1].text
        model = ToolModel(messages=iter([AIMessage(f"Here is the answer to {question}.")]))
        return {"messages": [await model.ainvoke(question)]}

    async def follow_up(state):
        await asyncio.sleep(60 if "leave" in state["messages"][0].text else 0.01)

    def on_trace(trace):
        traces.append(trace)
        if len(traces) == 9:
            all_traced.set()

    graph, api = (
        argus.watch(chain(answer, follow_up, state=MessagesState), on_trace=on_trace),
        FastAPI(),
    )

    @api.get("/ask")
    async def ask(q: str):
        tokens = graph.astream({"messages": [q]}, stream_mode="messages")
        return StreamingResponse(chunk.text async for chunk, _ in tokens)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(api, log_level="error"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/ask", traces, all_traced
        server.should_exit = True
        thread.join()


def test_a_streaming_service_with_concurrent_clients_and_one_that_leaves(service):
    url, traces, all_traced = service

    async def clients():
        async with httpx.AsyncClient(trust_env=False, timeout=30) as client:

            async def leave():
                async with client.stream("GET", url, params={"q": "leave"}) as response:
                    await anext(response.aiter_bytes())

            asks = [client.get(url, params={"q": f"q{n}"}) for n in range(8)]
            return (await asyncio.gather(leave(), *asks))[1:]

    replies = [response.text for response in asyncio.run(clients())]
    assert replies == [f"Here is the answer to q{n}." for n in range(8)]
    assert all_traced.wait(30) and argus.flush(30)

    statuses = {t.steps[0].input["messages"][0]["content"]: t.status for t in traces}
    assert statuses == {"leave": "cancelled"} | {f"q{n}": "completed" for n in range(8)}
    assert [trace.detections for trace in traces] == [[]] * 9
    assert len({run["id"] for run in cli_json("runs")}) == 9
