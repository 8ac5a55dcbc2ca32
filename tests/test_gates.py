"""`check`, `run` and `scan` pass only what they have judged."""

import json
from pathlib import Path

import pytest

from support import cli, cli_json, python, script

CHAT = [{"role": "user", "content": "Is it raining?"}, {"role": "assistant", "content": "No."}]


def test_check_judges_every_run_of_the_last_job_unless_one_is_named(monkeypatch):
    python(script("traced(chain(typo)); traced(chain(fine))"))
    result = cli("check", "--junit", "report.xml")
    assert result.returncode == 1 and "2 runs checked, 1 with findings" in result.stderr
    assert 'tests="2" failures="1"' in Path("report.xml").read_text()
    assert cli("check", "last").returncode == 0

    failed = cli_json("runs", "--failed")[0]["id"]
    python(script("traced(chain(fine))"))
    assert cli("check").returncode == 0
    monkeypatch.setenv("ARGUS_RUN_ID", failed)
    assert cli("check").returncode == 1


def test_a_scan_that_cannot_store_fails():
    Path("chat.json").write_text(json.dumps(CHAT))
    result = cli("--store", "chat.json/runs", "scan", "chat.json")
    assert result.returncode == 2 and "were not stored" in result.stderr


@pytest.mark.parametrize(
    "start",
    [
        "multiprocessing.get_context('spawn').Process(target=job).start()",
        "multiprocessing.get_context('forkserver').Process(target=job).start()",
        "subprocess.run([sys.executable, '-c', 'import script; script.job()'])",
    ],
)
def test_run_follows_the_programs_that_a_script_starts(start):
    body = f"""
        import multiprocessing
        def job():
            chain(typo).compile().invoke({{}})
        if __name__ == "__main__":
            {start}
            chain(fine).compile().invoke({{}})
    """
    result = cli("--json", "run", script(body))
    assert (result.returncode, len(result.stdout.splitlines())) == (1, 2), result.stderr
    assert len(cli_json("check")) == 2


def test_run_fails_if_a_started_program_could_not_store_its_run():
    job = "import script; script.chain(script.fine).compile().invoke({})"
    name = script(f"__name__ == '__main__' and subprocess.run([sys.executable, '-c', {job!r}])")
    assert cli("--store", f"{name}/runs", "run", name).returncode == 2


def test_a_program_that_has_no_path_of_its_own_is_watched(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    assert cli("run", script("chain(typo).compile().invoke({})")).returncode == 1


def test_a_started_program_keeps_its_own_sitecustomize_and_path(monkeypatch):
    Path("own").mkdir()
    Path("own/sitecustomize.py").write_text("MARK = 'own'")
    monkeypatch.setenv("PYTHONPATH", "own", prepend=":")
    child = "import sitecustomize, sys; print(sitecustomize.MARK, sys.path, 'argus' in sys.modules)"
    name = script(f"subprocess.run([sys.executable, '-c', {child!r}])")
    assert cli("run", name).stdout == python(name).stdout != ""
