"""Real plugins, compiled here and loaded."""

import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage

import argus
from support import ROOT, ToolModel, chain, cli, cli_json, fine, fired, script, traced

pytestmark = pytest.mark.slow
TARGET = ROOT / "target/test-plugins"
SUFFIX = ".dylib" if sys.platform == "darwin" else ".so"


def cargo(*args, cwd):
    result = subprocess.run(
        ["cargo", *args],
        cwd=cwd,
        env=os.environ | {"CARGO_TARGET_DIR": str(TARGET)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


@functools.cache
def built(name, features=""):
    folder = next(ROOT.glob(f"plugins/{name}"), ROOT / "tests/plugins" / name)
    cargo("build", "--locked", "--features", features, cwd=folder)
    library = TARGET / f"debug/lib{name.replace('-', '_')}{SUFFIX}"
    return str(shutil.copy(library, TARGET / f"{name}{features}{SUFFIX}"))


def leak(state):
    return {"answer": "Her card is 4111 1111 1111 1111, says ada@example.org."}


def test_two_at_once_reach_forensics_the_store_and_the_reference(project):
    plugins = [built("leaks"), built("abi-1")]
    trace = traced(chain(leak), plugins=plugins)
    assert fired(trace) == [("leaks/personal_data", "leak"), ("frozen/wrote", "leak")]
    assert (trace.detections[1].field, trace.detections[1].message) == (
        "answer",
        leak({})["answer"],
    )
    assert trace.forensics.root_cause.node == "leak"
    assert cli_json("show")[0]["detections"][0]["kind"] == "leaks/personal_data"

    (project / "argus.yaml").write_text(f"plugins: [{built('cluster-policy')}]")
    cli("trust")
    kinds = {rule["kind"] for rule in cli_json("detectors", "--plugin", plugins[0])}
    assert {
        "crash",
        "leaks/credential",
        "cluster-policy/unpinned_image",
        "cluster-policy/privileged",
    } < kinds
    assert "Revoke" in cli("explain", "leaks/credential", "--plugin", plugins[0]).stdout


def test_options_and_relative_paths_come_from_the_project(project, monkeypatch):
    shutil.copy(built("leaks"), "leaks.so")
    settings = "plugins: [leaks.so]\nplugin_options:\n  leaks: {%s: [reply]}"
    (project / "argus.yaml").write_text(settings % "fields")
    (project / "inner").mkdir()
    monkeypatch.chdir("inner")
    assert fired(traced(chain(leak))) == []
    (project / "argus.yaml").write_text(settings % "feilds")
    with pytest.raises(argus.ConfigError, match=r"`feilds`.*plugin_options\.leaks"):
        argus.ArgusWatcher()


def test_run_takes_a_plugin_and_listings_load_none(project):
    program = script(
        "chain(('leak', lambda _: {'answer': 'Ask ada@example.org'})).compile().invoke({})"
    )
    assert cli("--plugin", built("leaks"), "run", program).returncode == 1
    (project / "argus.yaml").write_text("plugins: [missing.so]")
    cli("trust")
    assert [cli(command).returncode for command in ("runs", "show", "detectors")] == [0, 0, 2]


def test_a_plugin_sees_what_a_linked_detector_would():
    usage = {"input_tokens": 7, "output_tokens": 2, "total_tokens": 9}
    model = ToolModel(messages=iter([AIMessage("Hi", usage_metadata=usage)]))
    data = {"é": [None, True, -3, 0.5, iter([])], "long": [n % 10 for n in range(40)]}

    def ask(state):
        return {"answer": model.invoke("Hello").content, "data": data}

    def fail(state):
        raise KeyError("total")

    graph = chain(ask, fail)
    with argus.ArgusWatcher(graph, plugins=[built("mirror")]) as watcher, pytest.raises(KeyError):
        graph.compile().invoke({"question": "Who?"})
    seen = [
        json.loads(d.message) for d in watcher.get_trace().detections if d.kind == "mirror/seen"
    ]
    started, asked, replied, call, first, vitals, _, second, end = seen
    run = cli_json("show")[0]
    assert [asked["message"], replied["message"]] == run["messages"]
    assert [call["call"]] == run["steps"][0]["calls"]
    assert started == {"started": "ask", "input": {"question": "Who?"}}
    for mirrored, stored in zip([first["step"], second["step"]], run["steps"], strict=True):
        assert mirrored == stored | {"input": mirrored["input"]}
    assert vitals["vitals"]["total_tokens"] == 9
    assert (end["error"], end["updates"][0]) == (run["error"], run["steps"][0]["update"])


@pytest.mark.parametrize("place", ["create", "rules", "start", "observe", "drop"])
def test_a_panic_turns_the_plugin_off_and_the_run_goes_on(place, project, caplog, capfd):
    (project / "argus.yaml").write_text(f"plugin_options: {{faulty: {{fault: {place}}}}}")
    trace = traced(chain(fine, leak), plugins=[built("faulty"), built("leaks")])
    assert (trace.status, fired(trace)) == ("completed", [("leaks/personal_data", "leak")])
    assert "the plugin `faulty` panicked at faulty/lib.rs" in caplog.text
    assert "boom" not in capfd.readouterr().err
    check = cli("plugin", "check", built("faulty"))
    assert (check.returncode, f"boom in {place}" in check.stderr) == (2, True)


def test_no_gate_passes_after_a_panic(project, monkeypatch):
    monkeypatch.setenv("ARGUS_PLUGINS", built("faulty"))
    (project / "argus.yaml").write_text("plugin_options: {faulty: {fault: observe}}")
    chat = [{"role": "user", "content": "Is it raining?"}, {"role": "assistant", "content": "No."}]
    Path("chat.json").write_text(json.dumps(chat))
    for command in (["scan", "chat.json"], ["run", script("chain(fine).compile().invoke({})")]):
        result = cli(*command)
        assert (result.returncode, "panicked" in result.stderr) == (2, True)
    assert all(run["unread"] for run in cli_json("runs"))


def test_two_plugins_find_the_same_linked_and_loaded():
    def found(*files):
        return json.loads(
            cargo("run", "--locked", "-q", "--", *files, cwd=ROOT / "tests/plugins/linker")
        )

    linked = found()
    assert linked == found(built("leaks"), built("cluster-policy"))
    assert {it["kind"].split("/")[0] for it in linked} == {"leaks", "cluster-policy"}
    assert {it["evidence"]["plugin_version"] for it in linked} == {argus.__version__}


def test_a_plugin_is_tried_on_stored_runs_and_shows_its_version():
    traced(chain(leak))
    assert cli("check").returncode == 0
    assert cli("check", "--plugin", built("leaks")).returncode == 1
    [caught] = cli_json("plugin", "check", built("leaks"), "--stored")
    assert caught["detections"][0]["kind"] == "leaks/personal_data"
    for command in (["plugin", "check", built("leaks")], ["doctor", "--plugin", built("leaks")]):
        assert f"leaks {argus.__version__}" in cli(*command).stdout


def test_one_file_serves_every_system_and_a_misspelt_name_is_an_error(project):
    shutil.copy(built("leaks"), f"libleaks{SUFFIX}")
    for name in ("libleaks.so", "libleaks.dylib", "leaks"):
        assert len(fired(traced(chain(leak), plugins=[name]))) == 1
    with pytest.raises(argus.ConfigError, match=r"in use are: leaks.*plugin_options\.leak`"):
        argus.ArgusWatcher(plugins=["leaks"], plugin_options={"leak": {}})


def test_findings_are_capped():
    options = {"faulty": {"fault": "flood"}}
    trace = traced(chain(fine), plugins=[built("faulty")], plugin_options=options)
    assert len(trace.detections) == 100
    assert len(trace.detections[0].message) <= 1001


def cut_off():
    Path("cut.so").write_bytes(Path(built("leaks")).read_bytes()[:100_000])
    return ["cut.so"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (lambda: ["missing.so"], "No such file"),
        (lambda: ["pyproject.toml"], "not a whole shared library"),
        (cut_off, "not a whole shared library"),
        (lambda: [argus._native.__file__], "not an Argus plugin"),
        (lambda: [built("abi-1", "next-version")], "it has ABI 2, and this release has ABI 1"),
        (lambda: [built("abi-1", "other-layout")], "its types are not those of ABI 1"),
        (lambda: [built("faulty")], "two rules called `noise`"),
        (
            lambda: [built("leaks"), shutil.copy(built("leaks"), "again.so")],
            "plugin called `leaks`",
        ),
    ],
)
def test_what_cannot_be_loaded_gets_one_line(files, cause, monkeypatch):
    monkeypatch.setenv("ARGUS_PLUGIN_OPTIONS", "{faulty: {fault: duplicate}}")
    result = cli("detectors", *(f"--plugin={file}" for file in files()))
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert cause in result.stderr


def test_a_new_plugin_builds_passes_its_test_and_is_measured():
    assert cli("plugin", "new", "my-check").returncode == 0
    assert "1 passed" in cargo("test", cwd="my-check")
    cargo("build", cwd="my-check")
    library = TARGET / f"debug/libmy_check{SUFFIX}"
    assert cli_json("plugin", "check", library)[0]["rules"][0]["kind"] == "my-check/large_amount"
    traced(chain(fine))
    measured = {row["detector"]: row for row in cli_json("bench", "--stored", "--plugin", library)}
    assert measured["my-check/large_amount"]["steps_per_second"] > 0
    assert [cli("plugin", "new", name).returncode for name in ("my-check", "../up")] == [2, 2]
