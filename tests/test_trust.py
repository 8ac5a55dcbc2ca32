"""An `argus.yaml` loads no code and sends nothing elsewhere until its settings are trusted."""

import json
import os
import shutil
from pathlib import Path

import pytest

from spans import crashed
from support import cli, cli_json, script

GUARDED = {
    "plugins": ["tools/extra.so"],
    "store": "postgres://app:hunter2222@127.0.0.1:1/runs",
    "webhook": "http://127.0.0.1:1/hooks/hunter2222",
    "repositories": [{"url": "http://127.0.0.1:1/a/b", "forge": "gitea", "token_env": "MINE"}],
    "judge_model": "costly",
    "semantic_judge": True,
}


def configure(**settings):
    Path("argus.yaml").write_text(json.dumps(settings))


def waits(*command):
    done = cli(*command)
    return done.returncode == 2 and "`argus trust`" in done.stderr


@pytest.mark.parametrize("name", GUARDED)
def test_a_setting_is_named_without_its_secrets_and_then_trusted(name):
    configure(**{name: GUARDED[name]})
    refused = cli("detectors")
    assert (refused.returncode, f"`{name}`" in refused.stderr) == (2, True)
    assert waits("runs") == (name == "store")
    [trusted] = cli_json("trust")
    assert trusted["setting"] == name and not waits("detectors")
    [record] = Path(os.environ["XDG_CONFIG_HOME"], "argus/trust").iterdir()
    assert "hunter2222" not in refused.stderr + trusted["effect"] + record.read_text()
    assert sorted(os.listdir()) == ["argus.yaml", "pyproject.toml"]


def test_no_command_reaches_a_server_before_it_is_trusted(serve):
    configure(store=(server := serve(lambda _: [])).url)
    Path("spans.json").write_text(json.dumps(crashed()))
    commands = ["runs", "show", "check", "diff a b", "prune", "scan spans.json", "incidents list"]
    for command in [*commands, "audit export", "tokens list", "bench --stored", "serve"]:
        assert waits(*command.split()), command
    assert "`argus trust`" in cli("doctor").stdout
    assert not server.requests
    cli("trust")
    assert cli("runs").returncode == 0 and server.requests


def test_trust_is_for_one_value_in_one_place(monkeypatch):
    configure(webhook=GUARDED["webhook"])
    cli("trust")
    configure(webhook=GUARDED["webhook"], strict=True)
    assert not waits("detectors")
    configure(webhook=GUARDED["webhook"] + "/other")
    assert waits("detectors")
    configure(webhook=GUARDED["webhook"], judge_model="costly")
    assert waits("detectors") and "`webhook`" not in cli("detectors").stderr
    cli("trust")
    cli("trust", "--revoke")
    assert waits("detectors")
    cli("trust")
    Path("copy").mkdir()
    shutil.copy("argus.yaml", "copy")
    monkeypatch.chdir("copy")
    assert waits("detectors")


def test_what_needs_no_trust(serve, monkeypatch):
    configure(store="kept", plugins=[], semantic_judge=False, redact_keys=["pin"])
    assert cli("detectors").returncode == 0
    configure(store=(server := serve(lambda _: [])).url)
    assert not waits("runs", "--store", "kept")
    assert cli("run", script("chain(fine).compile().invoke({})")).returncode == 0
    assert server.requests
    for variable, value, is_enough in [
        ("ARGUS_STORE", server.url, True),
        ("ARGUS_STORE", "", False),
        ("ARGUS_TRUST", "0", False),
        ("ARGUS_TRUST", "1", True),
    ]:
        monkeypatch.setenv(variable, value)
        assert waits("runs") != is_enough, (variable, value)


def test_a_project_cannot_carry_its_own_record(monkeypatch, project):
    configure(webhook=GUARDED["webhook"])
    monkeypatch.setenv("XDG_CONFIG_HOME", str(project / "carried"))
    cli("trust")
    monkeypatch.setenv("XDG_CONFIG_HOME", "carried")
    monkeypatch.setenv("HOME", str(project / "home"))
    assert waits("detectors")


def test_a_limit_on_a_store_outside_the_project_waits(tmp_path_factory):
    configure(max_store_size=1000)
    assert not waits("prune")
    assert waits("--store", tmp_path_factory.mktemp("shared"), "prune")
