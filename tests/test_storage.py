"""The store, as a watched process meets it."""

import contextlib
import os
import shutil
import signal
import sqlite3
import stat
import subprocess
import sys
import time

import argus
from support import chain, cli, cli_json, fine, python, script, traced


def test_a_finalized_run_survives_kill():
    result = python(script("import os; traced(chain(typo)); os.kill(os.getpid(), 9)"))
    assert result.returncode == -signal.SIGKILL
    assert cli_json("show", "last")[0]["forensics"]["root_cause"]["node"] == "typo"


def test_runs_that_were_never_finalized_or_flushed_are_stored_at_exit():
    body = """
        graph = chain(typo)
        argus.ArgusWatcher(graph, strict=True)
        graph.compile().invoke({})
        argus.watch(chain(fine)).batch([{}] * 5)
    """
    result = python(script(body))
    assert (result.returncode, len(cli_json("runs"))) == (0, 6)
    assert "Next: argus show" in result.stderr


def test_several_processes_share_a_new_store_and_so_do_forked_children():
    body = """
        import multiprocessing
        app = argus.watch(chain(fine))
        def work():
            for _ in range(10):
                app.invoke({})
        work()
        children = [multiprocessing.get_context("fork").Process(target=work) for _ in range(3)]
        [child.start() for child in children]
        work()
        [child.join() for child in children]
    """
    name = script(body)
    processes = [subprocess.Popen([sys.executable, name]) for _ in range(4)]
    assert [process.wait(120) for process in processes] == [0] * 4  # With their children, 16.
    assert len(cli_json("runs", "--limit", "1000")) == 4 * 50


def test_the_store_is_private_and_ignored_by_git(project):
    traced(chain(fine))
    folder = project / ".argus/runs"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert stat.S_IMODE((folder / "argus.db").stat().st_mode) == 0o600
    assert (folder / ".gitignore").read_text() == "*\n"


def test_git_ignores_a_store_in_a_folder_that_was_there_and_no_other_file(project):
    (project / "notes").mkdir()
    (project / "notes/.gitignore").write_text("*.bak")
    for name in ("plan.md", "plan.bak", "signing.key"):
        (project / "notes" / name).touch()
    traced(chain(fine), store="notes")
    subprocess.run(["git", "init", "-q"], check=True)
    added = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", "notes"])
    assert added.split() == [b"notes/.gitignore", b"notes/plan.md"]


def test_every_command_honours_the_size_that_was_named():
    for _ in range(12):
        traced(chain(fine), {"data": os.urandom(20_000).hex()}, max_store_size="10GB")
    assert cli_json("prune")[0]["dropped"] == 0
    traced(chain(fine), max_store_size="300kB")
    for _ in range(12):
        traced(chain(fine), {"data": os.urandom(20_000).hex()})
    assert len(cli_json("runs", "--limit", "99")) < 15


def test_a_damaged_run_is_listed_fails_check_and_is_found_by_doctor():
    body = "traced(chain(typo)); traced(chain(fine))"
    python(script(body))
    with contextlib.closing(sqlite3.connect(".argus/runs/argus.db")) as database, database:
        database.execute("UPDATE runs SET summary = '{' WHERE failing")
    assert "damaged" in cli("runs").stdout and len(cli_json("runs")) == 2
    for command in ("check", "doctor"):
        result = cli(command)
        assert result.returncode == 2 and "is damaged" in result.stdout + result.stderr


def test_a_store_that_was_deleted_is_made_again(project):
    traced(chain(fine))
    shutil.rmtree(project / ".argus")
    trace = traced(chain(fine))
    assert [run["id"] for run in cli_json("runs")] == [trace.id]


def test_a_folder_that_cannot_be_made_costs_one_warning(project, caplog):
    (project / "file").touch()
    before = argus.dropped_runs()
    traces = [traced(chain(fine), store=project / "file/runs") for _ in range(3)]
    assert [trace.status for trace in traces] == ["completed"] * 3
    [warning] = caplog.messages
    assert "not being stored" in warning and "file/runs" in warning
    assert (argus.dropped_runs() - before, argus.flush()) == (3, False)


def test_a_full_disk_costs_one_warning():
    body = """
        import os, resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))
        for _ in range(30):
            print(traced(chain(fine), {"data": os.urandom(20_000).hex()}).status)
        print(argus.dropped_runs())
    """
    result = python(script(body))
    *statuses, lost = result.stdout.split()
    assert statuses == ["completed"] * 30
    [warning] = result.stderr.splitlines()
    assert "free some disk space" in warning
    assert int(lost) > 0 and len(cli_json("runs", "--limit", "99")) + int(lost) == 30


def test_a_kill_in_mid_write_loses_no_finalized_run():
    body = """
        import os
        while True:
            print(traced(chain(fine), {"data": [os.urandom(20_000).hex()] * 50}).id, flush=True)
    """
    finalized = set()
    for runs in (3, 10, 20):
        with subprocess.Popen([sys.executable, script(body)], stdout=subprocess.PIPE) as process:
            finalized |= {process.stdout.readline().decode().strip() for _ in range(runs)}
            time.sleep(runs / 5000)
            process.kill()
    assert finalized <= {run["id"] for run in cli_json("runs", "--limit", "1000")}
    assert cli_json("show", "last")[0]["status"] == "completed"


def test_a_corrupt_database_costs_one_warning(project, caplog):
    (project / "store").mkdir()
    (project / "store/argus.db").write_bytes(b"not a database" * 100)
    assert [traced(chain(fine), store="store").status for _ in range(2)] == ["completed"] * 2
    [warning] = caplog.messages
    assert "move the folder aside" in warning and not argus.flush()
