"""The command line, as the Python package provides it."""

import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import ROOT, assert_snapshot, chain, cli, cli_json, fine, script, traced, typo

EXAMPLE = ROOT / "examples/support_agent.py"


def test_the_example_from_run_to_show():
    result = cli("run", EXAMPLE)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 3)
    assert result.stdout.startswith("Reply to the customer:")

    shown = cli(*result.stderr.split("Next: argus ")[1].split()).stdout.replace(f"{ROOT}/", "")
    steady = re.sub(r" +[\d.]+ m?s +", "  ", shown.rpartition("\nRun ")[0])
    assert_snapshot("show.txt", steady)


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ("chain(fine).compile().invoke({})", 0, "watched 1 run, and no detection fired"),
        ("pass", 0, "nothing was recorded"),
        ("traced(chain(typo))", 1, "`typo`"),
        ("argus.watch(chain(typo)).invoke({})", 1, "`typo`"),
        ("chain(('boom', lambda s: 1 / 0)).compile().invoke({})", 1, "ZeroDivisionError"),
        ("sys.exit(7)", 2, "exited with status 7"),
        ("import no_such_module", 2, "No module named"),
    ],
)
def test_how_run_ends(body, status, said):
    result = cli("run", script(body))
    assert (result.returncode, said in result.stderr) == (status, True), result.stderr
    assert "runpy" not in result.stderr


def test_run_passes_on_arguments_and_keeps_json_clean(project):
    name = script("print(__name__, sys.argv); chain(fine).compile().invoke({})")
    result = cli("--json", "--store", "elsewhere", "run", name, "--json", "--help", "a b")
    assert "__main__ ['script.py', '--json', '--help', 'a b']" in result.stderr
    assert result.stdout.count("\n") == 1
    assert cli_json("runs", "--store", "elsewhere")[0]["id"] in result.stdout
    assert not (project / ".argus").exists()


def test_runs_check_and_prune():
    bad, good = (
        traced(chain(typo)),
        traced(chain(fine), config={"configurable": {"thread_id": "t"}}),
    )

    def ids(*flags):
        return [run["id"] for run in cli_json("runs", *flags)]

    assert ids() == ids("--since", "1h") == [good.id, bad.id]
    assert ids("--failed") == ids("--graph", "support.typo") == [bad.id]
    assert ids("--thread", "t") == ids("--limit", "1") == [good.id]
    assert ids("--since", "1ms") == []
    assert "typo (unknown_field)" in cli("runs").stdout
    assert [cli("check", id).returncode for id in ("last", bad.id[:30].upper())] == [0, 1]
    assert cli_json("prune", "--older-than", "1d")[0]["dropped"] == 0
    assert cli_json("prune", "--keep", "1")[0]["dropped"] == 1
    assert ids() == [good.id]


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["show", "last"], "no runs are stored"),
        (["run", "missing.py"], "no script at missing.py"),
        (["explain", "refusl"], "did you mean `refusal`"),
        (["runs", "--since", "soon"], "--since"),
    ],
)
def test_trouble_is_exit_two_with_a_next_step(project, args, said):
    result = cli(*args)
    assert (result.returncode, result.stdout, said in result.stderr) == (2, "", True)
    assert not (project / ".argus").exists()


def test_reference_commands():
    rules = cli_json("detectors")
    assert all(rule["summary"] and len(rule["explanation"]) > 40 for rule in rules)
    assert "LangGraph discards" in cli("explain", "Unknown-Field").stdout
    assert "argus" in cli("completions", "bash").stdout


def test_doctor(project):
    assert all(check["ok"] for check in cli_json("doctor"))
    (project / "argus.yaml").write_text("hlat: true\n")
    result = cli("doctor")
    assert (result.returncode, "did you mean `halt`" in result.stdout) == (2, True)
    (project / "argus.yaml").rename("argus.yml")
    assert "argus.yml is not read; name it argus.yaml" in cli("doctor").stdout


def test_colour_only_on_a_terminal():
    traced(chain(typo))
    assert "\x1b" not in cli("show").stdout
    ours, theirs = pty.openpty()
    env = {"TERM": "xterm", "PATH": os.environ["PATH"]}
    subprocess.run([sys.executable, "-m", "argus", "show"], stdout=theirs, env=env, check=True)
    assert b"\x1b[" in os.read(ours, 4096)
    os.close(ours), os.close(theirs)


def test_run_counts_a_forked_workers_failure():
    program = """
        import multiprocessing
        app = chain(typo).compile()
        worker = multiprocessing.get_context("fork").Process(target=app.invoke, args=({},))
        worker.start()
        worker.join()
    """
    assert cli("run", script(program)).returncode == 1


def test_bench_fails_against_a_baseline_that_was_far_quicker():
    [row] = cli_json("bench", "too_fast", "--save", "before.json")
    assert (row["detector"], row["megabytes_per_second"]) == ("too_fast", None)
    baseline = json.loads(Path("before.json").read_text())
    for factor, status in [(0.01, 0), (100, 1)]:
        baseline["detectors"][0]["steps_per_second"] = row["steps_per_second"] * factor
        Path("before.json").write_text(json.dumps(baseline))
        assert cli("bench", "too_fast", "--baseline", "before.json").returncode == status
    assert "no rule has `nothing`" in cli("bench", "nothing").stderr
