"""A process that is stopped loses no run, and ends as it would have without Argus."""

import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from support import cli, cli_json, python, script

HEAD = """
import asyncio, multiprocessing, signal, threading, time
def stop(state=None):
    os.kill(os.getpid(), signal.SIGTERM)
def hang(state):
    stop()
    time.sleep(60)
"""


def program(body):
    return script(HEAD + textwrap.dedent(body))


def stored():
    return sorted((run["status"], run["step_count"]) for run in cli_json("runs"))


def test_finished_and_open_runs_are_stored_and_the_signal_ends_the_process():
    body = """
        graph = chain(typo)
        watcher = argus.ArgusWatcher(graph)
        graph.compile().invoke({})
        argus.watch(chain(fine)).invoke({})
        argus.watch(chain(fine, hang)).invoke({"data": {"password": "tern-5521-reef"}})
    """
    assert python(program(body)).returncode == -signal.SIGTERM
    assert stored() == [("cancelled", 2), ("completed", 1), ("completed", 1)]
    assert "tern-5521-reef" not in cli("show", "--json").stdout
    assert cli("check").returncode == 1


def test_the_program_does_nothing_more_after_the_signal():
    body = "argus.watch(chain(fine)).invoke({}); stop(); open('late', 'w')"
    assert python(program(body)).returncode == -signal.SIGTERM
    assert not Path("late").exists() and stored() == [("completed", 1)]


@pytest.mark.parametrize("watch_first", [True, False])
def test_the_programs_handler_is_seen_and_called_and_its_run_goes_on(watch_first):
    watch = "app = argus.watch(chain(stop, fine))"
    handle = "assert signal.signal(signal.SIGTERM, own) is signal.SIG_DFL"
    body = f"""
        def own(number, frame):
            print("own", number)
        {watch if watch_first else handle}
        {handle if watch_first else watch}
        assert signal.getsignal(signal.SIGTERM) is own
        app.invoke({{}})
        time.sleep(1)
    """
    result = python(program(body))
    assert (result.returncode, result.stdout, result.stderr) == (0, "own 15\n", "")
    assert stored() == [("completed", 2)]


def test_a_handler_that_raises_the_signal_again_loses_no_run():
    body = """
        graph = chain(fine)
        watcher = argus.ArgusWatcher(graph)
        def own(number, frame):
            graph.compile().invoke({})
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        signal.signal(signal.SIGTERM, own)
        stop()
    """
    assert python(program(body)).returncode == -signal.SIGTERM
    assert stored() == [("completed", 1)]


def test_an_event_loops_handler_and_an_ignored_signal_work_as_before():
    body = """
        app = argus.watch(chain(stop, fine))
        async def main():
            heard = asyncio.Event()
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, heard.set)
            await app.ainvoke({})
            await heard.wait()
        asyncio.run(main())
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        app.invoke({})
    """
    assert python(program(body)).returncode == 0
    assert stored() == [("completed", 2)] * 2


@pytest.mark.parametrize(
    ("work", "runs"),
    [
        ("hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)", [("cancelled", 1)]),
        ("sum(range(10**15))", []),  # This keeps the GIL, so nothing can be stored.
    ],
)
def test_a_main_thread_in_native_code_does_not_keep_the_process_alive(work, runs):
    body = f"""
        import hashlib
        argus.watch(chain(fine))
        signal.signal(signal.SIGTERM, signal.signal(signal.SIGTERM, print))
        def busy(state):
            subprocess.Popen(["sh", "-c", f"sleep 0.5; kill {{os.getpid()}}"])
            {work}
        argus.watch(chain(busy)).invoke({{}})
    """
    assert python(program(body)).returncode == -signal.SIGTERM
    assert stored() == runs


def test_the_programs_handler_interrupts_a_blocking_call_and_os_exit_is_itself():
    body = """
        import pickle
        argus.watch(chain(fine)).invoke({})
        signal.signal(signal.SIGTERM, lambda *_: pickle.loads(pickle.dumps(os._exit))(9))
        subprocess.Popen(["sh", "-c", f"sleep 0.5; kill {os.getpid()}"])
        os.read(os.pipe()[0], 1)
    """
    assert python(program(body)).returncode == 9


@pytest.mark.parametrize(("seconds", "runs"), [(2, 2), (60, 1)])
def test_a_process_that_is_stopped_waits_for_a_lock_or_tells_of_the_loss(seconds, runs):
    body = f"""
        traced(chain(fine))
        hold = "db = sqlite3.connect('.argus/runs/argus.db'); db.execute('BEGIN IMMEDIATE')"
        hold += "; print(); select.select([0], [], [], {seconds})"
        command = [sys.executable, "-uc", "import select, sqlite3; " + hold]
        holder = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        holder.stdout.readline()
        argus.watch(chain(fine)).invoke({{}})
        os._exit(0)
    """
    told = python(program(body)).stderr
    assert (len(stored()), "not being stored" in told) == (runs, runs == 1)


def test_a_program_that_lives_on_in_a_thread_outlasts_an_outage():
    body = """
        import http.server
        answers = []
        class Hub(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["content-length"]))
                answers.append(204 if answers else 503)
                self.send_response(answers[-1])
                self.end_headers()
        hub = http.server.HTTPServer(("127.0.0.1", 0), Hub)
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        app = argus.watch(chain(fine), store=f"http://127.0.0.1:{hub.server_port}")
        def serve():
            threading.main_thread().join()
            app.invoke({})
            print(argus.flush(), answers)
        threading.Thread(target=serve).start()
    """
    assert python(program(body)).stdout == "True [503, 204]\n"


def test_a_graph_that_is_first_watched_on_another_thread():
    body = "threading.Thread(target=lambda: argus.watch(chain(fine, hang)).invoke({})).start()"
    assert python(program(body)).returncode == -signal.SIGTERM
    assert stored() == [("cancelled", 2)]


def test_workers_keep_their_runs_and_stopping_one_leaves_its_parent_alone():
    body = """
        import warnings
        warnings.simplefilter("error")
        def job(_=None):
            graph = chain(typo)
            argus.ArgusWatcher(graph)
            graph.compile().invoke({})
        job()
        if os.fork() == 0:
            job()
            os._exit(7)
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 7
        context = multiprocessing.get_context("fork")
        for _ in range(20):
            idle = context.Process(target=time.sleep, args=[60])
            idle.start()
            idle.terminate()
            idle.join()
            assert idle.exitcode == -signal.SIGTERM
        with context.Pool(2) as pool:
            pool.map(job, range(3))
        time.sleep(1)
    """
    result = python(program(body))
    assert result.returncode == 0, result.stderr
    assert stored() == [("completed", 1)] * 5


def test_a_containers_first_process_stores_its_runs_and_ignores_the_signal():
    unshare = ["unshare", "--user", "--map-root-user", "--pid", "--fork"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this system allows no namespaces")
    body = """
        def look(state):
            stop()
            print(cli_json("runs")[0]["status"])
        argus.watch(chain(look, fine)).invoke({})
    """
    assert subprocess.check_output([*unshare, sys.executable, program(body)]) == b"cancelled\n"
    assert stored() == [("completed", 2)]


def test_a_program_ends_cleanly_while_a_daemon_thread_is_in_a_callback():
    body = """
        import threading, time
        is_checking = threading.Event()

        def slowly(update):
            is_checking.set()
            for _ in range(300):
                time.sleep(0.001)
            return True

        class Late:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        sys.late = Late()
        app = argus.watch(chain(fine), validators={"fine": slowly})
        threading.Thread(target=lambda: [app.invoke({}) for _ in range(99)], daemon=True).start()
        is_checking.wait()
    """
    ended = python(script(body))
    assert (ended.returncode, ended.stderr) == (0, "")


def test_a_run_that_an_exit_handler_waits_for_on_another_thread_is_whole():
    body = """
        import atexit, threading
        may_start = threading.Event()
        atexit.register(lambda: (may_start.set(), worker.join()))
        app = argus.watch(chain(fine))
        worker = threading.Thread(target=lambda: may_start.wait() and app.invoke({}), daemon=True)
        worker.start()
    """
    assert python(script(body)).stderr == ""
    assert [run["status"] for run in cli_json("runs")] == ["completed"]
