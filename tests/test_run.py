"""`argus run` in front of any command: its children, its signals, and the relay."""

import contextlib
import http.client
import os
import pty
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
import threading
import venv
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import services
from model_apis import playing
from stories import DONE
from support import ROOT, alarms, cli, program, stored_bytes, watched
from test_wire import BOOK, FIND, FREE, line_of

RUN = [sys.executable, "-m", "argus", "run"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}


@pytest.fixture
def node():
    shutil.copy(ROOT / "tests/agents/marina.mjs", ".")
    return services.program("node")


@pytest.mark.parametrize(
    "command",
    [
        ["-m", "agent", "-x"],
        ["--", "sh", "-c", f"{sys.executable} agent.py -x"],
        ["--", "agent.py", "-x"],
    ],
)
def test_a_module_or_a_command(model, command):
    model(playing(FIND, BOOK, DONE))
    program("import marina, sys; marina.converse(); print(__name__, sys.argv[1:], input())")
    result, [run] = watched(*command, input="typed\n")
    assert (result.returncode, result.stdout, run["graph"]) == (
        1,
        "__main__ ['-x'] typed\n",
        "agent",
    )


def test_the_workers_of_a_server_are_watched(model):
    model(playing(FIND, BOOK, DONE))
    program("""
        import fastapi, marina
        app = fastapi.FastAPI()
        app.get("/")(lambda: marina.converse())
    """)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
    command = [*RUN, "-m", "uvicorn", "agent:app", "--workers", "2", "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            next(line for line in server.stderr if "startup complete" in line)
            # A worker says so a moment before it listens.
            services.until(lambda: services.answers(f"http://127.0.0.1:{port}/openapi.json"))
            (client := http.client.HTTPConnection("127.0.0.1", port)).request("GET", "/")
            assert DONE in client.getresponse().read().decode()
            assert "book_berth" in next(line for line in server.stderr if "went wrong" in line)
        finally:
            server.terminate()
            server.communicate()


def test_a_python_without_argus_borrows_it(model):
    model(playing(FIND, BOOK, DONE))
    venv.create("bare")
    import urllib3

    Path("urllib3").symlink_to(Path(urllib3.__file__).parent)
    shutil.copy(ROOT / "tests/agents/clients.py", program(""))
    _, [run] = watched("--", "bare/bin/python", "agent.py", "plain_urllib3")
    assert alarms(run) == ["tool_failure"]


COUNTER = """
    import os, signal, sys, time
    heard = []
    signal.signal(signal.{name}, lambda *_: heard.append(1))
    print(os.isatty(0), flush=True)
    while not heard:
        time.sleep(0.01)
    time.sleep(0.5)
    print("heard", len(heard))
"""


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_reaches_the_program_once(name, send):
    command = [*RUN, program(COUNTER.format(name=name))]
    with subprocess.Popen(command, start_new_session=True, **PIPES) as run:
        run.stdout.readline()
        send(run.pid, getattr(signal, name))
        assert (run.stdout.read(), run.wait()) == ("heard 1\n", 0)


def test_ctrl_c_at_a_terminal():
    name = program(COUNTER.format(name="SIGINT"))
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        ["setsid", "--ctty", "--wait", *RUN, name], stdin=theirs, stdout=subprocess.PIPE
    ) as run:
        assert run.stdout.readline() == b"True\n"
        os.write(ours, b"\x03")
        assert run.stdout.read() == b"heard 1\n"
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_that_is_not_handled_ends_both(number):
    with subprocess.Popen([*RUN, "--", "sh", "-c", "echo; exec sleep 100"], **PIPES) as run:
        run.stdout.readline()
        # A shell is so quick that it may speak before Argus has started to guard it.
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children")
        services.until(lambda: len(children.read_text().split()) == 2)
        run.send_signal(number)
        # The pipe closes only when the program has ended too.
        assert (run.communicate(timeout=50)[0], run.returncode) == ("", -number)


def test_a_signal_that_is_ignored_stays_ignored():
    shown = ["sh", "-c", "grep SigIgn /proc/self/status"]
    plain, under = (
        subprocess.check_output(["nohup", *words]) for words in (shown, [*RUN, "--", *shown])
    )
    # The C library keeps the signals above 31 for itself.
    assert plain[-8:] == under[-8:]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["node", "agent.js"], "`argus run -- node"),
        (["--", "no-such-program"], "cannot start no-such"),
    ],
)
def test_a_command_that_cannot_start(words, said):
    result = cli("run", *words)
    assert (result.returncode, said in result.stderr) == (2, True)


def test_node_is_watched_through_the_relay(model, node):
    server = model(playing(FIND, BOOK, f"{DONE} Your key is header-only-2718281828."))
    result, [run] = watched("--", node, "marina.mjs")
    cause = run["forensics"]["root_cause"]
    assert (result.returncode, run["graph"], run["usage"]["input_tokens"]) == (1, "marina", 300)
    assert cause["location"] == line_of("function bookBerth", "marina.mjs")
    headers = server.requests[0].headers
    assert (headers["host"], headers["authorization"][-4:]) == (urlsplit(server.url).netloc, "1828")
    assert b"header-only" not in stored_bytes()


def test_nodes_crash_names_the_tool_and_the_line(model, node):
    model(playing(("book_berth", {"berth_id": "BR-0"})))
    _, [run] = watched("--", node, "marina.mjs")
    cause = run["forensics"]["root_cause"]
    assert (cause["tool"], run["status"]) == ("book_berth", "failed")
    assert "RangeError: no such pontoon (at marina.mjs:6)" in cause["explanation"]


@pytest.mark.parametrize("environment", ["None", "dict(os.environ)"])
def test_python_goes_round_the_relay_and_its_children_through_it(model, node, environment):
    server = model(playing(FREE))
    result, [run] = watched(
        program(f"""
        import os, subprocess
        print(os.environ["OPENAI_BASE_URL"], flush=True)
        subprocess.run([{node!r}, "marina.mjs"], env={environment})
    """)
    )
    assert (result.stdout, run["usage"]["model_calls"]) == (f"{server.url}/v1\n{FREE}\n", 1)


def test_a_variable_that_is_not_set_stays_so(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "k")
    result = cli("run", "--", "sh", "-c", "echo ${OPENAI_BASE_URL-unset}")
    assert (result.stdout, "export its base URL" in result.stderr) == ("unset\n", True)


def test_node_takes_a_providers_own_address_to_its_relay(serve, node):
    """No provider can be reached, so local servers stand for one and for its relay."""
    provider, its_relay = serve(lambda _: b"provider"), serve(lambda _: b"relay")
    code = f"fetch('{provider.url}/v1/x?y').then((got) => got.text()).then(console.log)"
    command = ["env", f"ARGUS_PROVIDERS={provider.url} {its_relay.url}"]
    assert cli("run", "--", *command, node, "-e", code).stdout == "relay\n"
    assert its_relay.requests[0].path == "/v1/x?y"
    # As for a program that outlives the command.
    assert cli("run", "--", *command, "ARGUS_TALLY=gone", node, "-e", code).stdout == "provider\n"
    assert "https://api.openai.com http://127.0.0.1:" in cli("run", "--", "env").stdout


def test_a_signal_to_the_group_reaches_a_program_that_left_it():
    name = program("import os; os.setpgrp()" + textwrap.dedent(COUNTER.format(name="SIGINT")))
    with subprocess.Popen([*RUN, name], start_new_session=True, **PIPES) as run:
        run.stdout.readline()
        os.killpg(run.pid, signal.SIGINT)
        assert run.stdout.read() == "heard 1\n"


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_pools_workers_lose_no_run_and_no_failure(model, start):
    model(playing(401))
    result, runs = watched(
        program(f"""
        import marina, multiprocessing
        def ask(number):
            marina.post(marina.request([{{"role": "user", "content": f"Berth {{number}}?"}}], []))
        if __name__ == "__main__":
            with multiprocessing.get_context({start!r}).Pool(2) as pool:
                pool.map(ask, range(8))
    """)
    )
    assert (result.returncode, [alarms(run) for run in runs]) == (1, [["crash"]] * 8)


@contextlib.contextmanager
def relay():
    """A connection to the relay of a program that only waits."""
    with subprocess.Popen(
        [*RUN, "--", "sh", "-c", "echo $OPENAI_BASE_URL; read _"], **PIPES
    ) as run:
        url = urlsplit(run.stdout.readline().strip())
        assert (url.hostname, url.path) == ("127.0.0.1", "/v1")
        with contextlib.closing(http.client.HTTPConnection(url.netloc, timeout=50)) as connection:
            yield connection
        run.communicate("\n")


def test_the_relay_forwards_only_to_its_upstream(model, serve):
    other = serve(lambda _: {})
    upstream = model(lambda _: (302, {"location": other.url}, b""))
    elsewhere = urlsplit(other.url).netloc
    with relay() as connection:
        for target, host, status in [
            (f"{other.url}/v1/models", None, 403),
            ("/v1/models", elsewhere, 403),
            (f"//{elsewhere}/v1/models", None, 302),
        ]:
            connection.request("GET", target, headers={"host": host} if host else {})
            response = connection.getresponse()
            assert (response.read() is not None, response.status) == (True, status)
    assert (len(upstream.requests), other.requests) == (1, [])


def test_the_relay_keeps_the_pace_and_the_breaks(model):
    was_read = threading.Event()

    def pieces():
        yield b"first\n"
        assert was_read.wait(50)
        raise ConnectionResetError

    upstream = model(lambda _: (200, {"x-request-id": "r1"}, pieces()))
    with relay() as connection:
        connection.request("POST", "/v1/chat/completions?a=%20b", b"\xff not JSON")
        response = connection.getresponse()
        assert (response.readline(), response.headers["x-request-id"]) == (b"first\n", "r1")
        was_read.set()
        with pytest.raises(http.client.IncompleteRead):
            response.read()
        [sent] = upstream.requests
        assert (sent.path, sent.body) == ("/v1/chat/completions?a=%20b", b"\xff not JSON")
        upstream.stop()
        connection.close()
        connection.request("GET", "/v1/models")
        with pytest.raises(ConnectionError):
            connection.getresponse()


def test_the_relay_passes_a_websocket_through(monkeypatch):
    from websockets.sync.client import connect
    from websockets.sync.server import serve

    with serve(lambda peer: peer.send(peer.recv().upper()), "127.0.0.1", 0) as echo:
        threading.Thread(target=echo.serve_forever).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{echo.socket.getsockname()[1]}/v1")
        with relay() as to, connect(f"ws://{to.host}:{to.port}/v1/realtime", proxy=None) as peer:
            peer.send("ahoy")
            assert peer.recv(50) == "AHOY"
