"""A replay may read files and print, and nothing else that it does takes effect."""

import asyncio
import contextlib
import csv
import http.client
import logging
import multiprocessing
import os
import platform
import queue
import shutil
import sqlite3
import subprocess
import sys
import threading
import urllib.request
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
import requests

import argus
from support import chain, cli, cli_json, fine, traced, typo


def replay(action, **options):
    """Replays a clean run on a graph whose node now does `action`."""

    def ship(state):
        action()
        return {"answer": "Shipped."}

    return argus.replay(traced(chain(fine)), chain(ship), **options)


def stopped(action):
    with pytest.raises(argus.ReplayError, match="--live or live=True") as stop:
        replay(action)
    return str(stop.value)


def write():
    Path("parcel").write_text("sent")


def files():
    found = (path for path in Path().rglob("*") if path.parts[0] != ".argus")
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in found}


@pytest.fixture
def depot():
    Path("stock").write_text("nine crates")
    Path("bay").mkdir()
    with contextlib.closing(sqlite3.connect("depot.db")) as database, database:
        database.execute("CREATE TABLE parcels AS SELECT 1 AS number")


def in_depot(*statements):
    with contextlib.closing(sqlite3.connect("depot.db", isolation_level=None)) as database:
        return [database.execute(statement).fetchall() for statement in statements]


async def spawn():
    await asyncio.create_subprocess_exec("touch", "parcel")


EFFECTS = [
    (write, "write to parcel"),
    (lambda: os.open("stock", os.O_RDWR | os.O_TRUNC), "write to stock"),
    (lambda: shutil.copy("stock", "copy"), "write to copy"),
    (lambda: os.remove("stock"), "remove stock"),
    (lambda: shutil.rmtree("bay"), "remove bay"),
    (lambda: Path("stock").replace("old"), "rename stock"),
    (lambda: Path("stock").chmod(0o400), "change the attributes of stock"),
    (lambda: os.makedirs("bay/two", exist_ok=True), "make the folder bay/two"),
    (lambda: os.mkfifo("pipe"), "make a special file"),
    (lambda: in_depot("INSERT INTO parcels VALUES (2)"), "change `parcels` in an SQLite"),
    (lambda: in_depot("DROP TABLE parcels"), "change `parcels` in an SQLite"),
    (lambda: in_depot("CREATE TABLE vans (name)"), "change `vans` in an SQLite"),
    (lambda: in_depot("PRAGMA user_version = 3"), "change `user_version`"),
    (lambda: sqlite3.connect("new.db"), "create the database new.db"),
    (lambda: sqlite3.Connection("depot.db"), "open the database depot.db"),
    (lambda: subprocess.run(["touch", "parcel"]), "run touch"),
    (lambda: os.system("touch parcel"), "run a command"),
    (lambda: asyncio.run(spawn()), "run touch"),
    (lambda: multiprocessing.get_context("spawn").Process(target=write).start(), "start a process"),
]


@pytest.mark.parametrize(("action", "effect"), EFFECTS)
def test_an_effect_is_held_back_and_named(depot, action, effect):
    before = files()
    why = stopped(action)
    assert why.startswith(f"`ship` tried to {effect}") and "test_seal.py:" in why
    assert files() == before


def test_live_lifts_the_seal():
    assert replay(write, live=True).replay.verdict == "still passing"
    assert Path("parcel").exists()


def test_what_changes_nothing_goes_on(depot, capsys, monkeypatch):
    Path("tariffs.py").write_text("RATE = 3")
    monkeypatch.syspath_prepend(".")
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(platform, "_uname_cache", None)

    async def read():
        return await asyncio.to_thread(Path("stock").read_text)

    def look():
        os.makedirs("bay", exist_ok=True)
        Path("bay").mkdir(exist_ok=True)
        platform.processor()  # It runs `uname`.
        sqlite3.connect(":memory:").execute("CREATE TABLE scratch (note)").connection.close()
        set_up = "PRAGMA journal_mode = WAL", "CREATE TABLE IF NOT EXISTS parcels (number)"
        rows = in_depot(*set_up, "SELECT number FROM parcels")[-1]
        logging.FileHandler("depot.log").handle(logging.makeLogRecord({"msg": "shipped"}))
        print(asyncio.run(read()), rows, __import__("tariffs").RATE)

    before = files()
    assert replay(look).replay.verdict == "still passing"
    assert capsys.readouterr().out == "nine crates [(1,)] 3\n"
    assert {
        path: kept for path, kept in files().items() if "__pycache__" not in path.parts
    } == before
    assert cli_json("show")[0]["replay"]["verdict"] == "still passing"


def test_the_network_is_out_of_reach_and_the_query_is_not_told(serve):
    server = serve(lambda _: {})
    place = server.url.removeprefix("http://")
    opened = http.client.HTTPConnection(place)
    opened.connect()
    why = stopped(lambda: urllib.request.urlopen(f"{server.url}/ship?code=4471-quiet", b"{}"))
    assert f"send POST {place}/ship at" in why and "quiet" not in why
    assert f"connect to {place}" in stopped(lambda: http.client.HTTPConnection(place).connect())
    assert "on an open connection" in stopped(lambda: opened.request("POST", "/ship"))
    opened.close()
    assert not server.requests


def test_what_was_open_before_is_sealed_and_works_afterwards(depot):
    database = sqlite3.connect("depot.db", isolation_level=None)
    with open("notes", "w") as notes, open("raw", "wb", 0) as raw, contextlib.closing(database):
        rows, insert = csv.writer(notes), "INSERT INTO parcels VALUES (2)"
        notes.write("before,")
        database.execute(insert)
        for action in (
            lambda: print("during", file=notes),
            lambda: rows.writerow(["during"]),
            lambda: raw.write(b"during"),
            lambda: os.write(raw.fileno(), b"during"),
            lambda: database.execute(insert),
        ):
            stopped(action)
        replay(lambda: database.execute("SELECT * FROM parcels").fetchall())
        notes.write("after")
        database.execute(insert)
    assert (Path("notes").read_text(), Path("raw").read_text()) == ("before,after", "")
    assert in_depot("SELECT count(*) FROM parcels") == [[(3,)]]


def test_a_native_driver_is_sealed_from_its_import_on(monkeypatch):
    Path("pyodbc.py").write_text("def connect(name):\n    return name")
    monkeypatch.syspath_prepend(".")
    try:
        assert "use an ODBC database" in stopped(lambda: __import__("pyodbc").connect("depot"))
        assert sys.modules["pyodbc"].connect("depot") == "depot"
    finally:
        del sys.modules["pyodbc"]


def test_a_stop_cannot_be_swallowed_and_nothing_runs_after_it():
    reached = []

    def ship(state):
        with contextlib.suppress(BaseException):
            write()

    def bill(state):
        reached.append("bill")

    failed = traced(chain(typo))
    with pytest.raises(argus.ReplayError, match="write to parcel"):
        argus.replay(failed, chain(ship, bill))
    assert not reached
    assert [run["id"] for run in cli_json("runs")] == [failed.id]


def test_a_nodes_threads_are_sealed_and_a_shared_pool_serves_others_afterwards():
    def wait_for_a_thread():
        answers = queue.Queue()
        threading.Thread(target=lambda: answers.put(write())).start()
        answers.get()

    with ThreadPoolExecutor(1) as pool:
        stopped(lambda: pool.submit(write).result())
        stopped(lambda: pool.submit(int).add_done_callback(lambda _: write()))
        stopped(lambda: threading.Timer(0.1, write).start())
        stopped(wait_for_a_thread)
        assert not Path("parcel").exists()
        pool.submit(write).result()
    assert Path("parcel").exists()


def test_a_thread_that_outlives_its_replay_stays_sealed():
    is_over = threading.Event()
    late = threading.Thread(target=lambda: is_over.wait(30) and write())
    replay(late.start)
    is_over.set()
    late.join()
    assert not Path("parcel").exists()


def test_work_is_not_handed_to_a_worker_that_is_not_sealed():
    jobs = queue.Queue()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert "hand work" in stopped(lambda: jobs.put_nowait(write))
        assert "hand work" in stopped(lambda: pool.submit(write))
    assert jobs.empty()


def test_other_threads_carry_on_during_a_replay(serve):
    server, begun, done = serve(lambda _: {}), threading.Event(), threading.Event()

    def other():
        begun.wait(30)
        write()
        requests.get(server.url)
        done.set()

    threading.Thread(target=other).start()
    assert replay(lambda: (begun.set(), done.wait(30))).replay.verdict == "still passing"
    assert Path("parcel").exists() and len(server.requests) == 1


PROGRAM = """
import atexit, sys, requests, argus
from langgraph.graph import START, MessagesState, StateGraph

def ship(state):
    {node}

graph = StateGraph(MessagesState).add_node(ship).add_edge(START, "ship")
{top}
"""
GUARDED = "if __name__ == '__main__': graph.compile().invoke({})"
STUBBORN = """while True:
        try:
            return open('parcel', 'a').close()
        except:
            pass"""


@pytest.mark.parametrize(
    ("node", "top", "status", "said"),
    [
        (STUBBORN, GUARDED, 2, "`ship` tried to write to parcel at"),
        ("open('parcel', 'w')", "graph.compile().invoke({})", 2, "top level of depot tried to"),
        ("pass", "graph.compile().invoke({}); sys.exit()", 2, "top level of depot exits"),
        ("pass", f"atexit.register(open, 'parcel', 'w')\n{GUARDED}", 0, "still passing"),
    ],
)
def test_the_command_is_sealed_from_import_to_exit(node, top, status, said):
    Path("depot.py").write_text(PROGRAM.format(node=node, top=top))
    cli("run", "depot.py")
    Path("parcel").unlink(missing_ok=True)
    result = cli("replay", "last", "--graph", "depot:graph")
    assert (result.returncode, Path("parcel").exists()) == (status, False)
    assert said in result.stdout + result.stderr


def test_a_script_with_no_main_guard_is_played_back_and_stored_once(serve, monkeypatch):
    server = serve(lambda _: {})
    monkeypatch.setenv("ARGUS_RECORD_HTTP", "true")
    node, top = f"requests.post('{server.url}')", "argus.watch(graph).invoke({})"
    Path("depot.py").write_text(PROGRAM.format(node=node, top=top))
    cli("run", "depot.py")
    assert cli("replay", "last", "--graph", "depot:graph").stdout.startswith("still passing")
    assert (len(server.requests), len(cli_json("runs"))) == (1, 2)
