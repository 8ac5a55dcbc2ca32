"""The examples in Rust, which `cargo test` builds."""

import os
import subprocess
from pathlib import Path

import pytest

from model_apis import playing
from services import BINARY, need, until
from stories import STORIES
from support import cli_json


def example(name):
    path = BINARY.parent / "examples" / name
    need(path.exists(), "the examples from `cargo test --workspace`")
    return path


def tell(story, model, serve, **env):
    model(playing(*[(name, arguments) for name, arguments, _ in story.calls], story.answer))
    results = iter([result.encode() for *_, result in story.calls])
    offered = [{"type": "function", "function": {"name": name}} for name, *_ in story.calls]
    tools = serve(lambda request: offered if request.method == "GET" else next(results))
    env = os.environ | {"TOOLS_URL": tools.url} | env
    done = subprocess.run(
        [example("tool_loop"), story.request], env=env, capture_output=True, text=True
    )
    assert done.stdout == f"{story.answer}\n", done.stderr
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_the_stories_are_judged_alike_through_async_openai(model, serve, story):
    tell(story, model, serve)
    [run] = cli_json("runs")
    found = [(one["kind"], one["tool"]) for one in run["detections"] if one["severity"] != "info"]
    assert found == ([story.alarm] if story.alarm else [])
    assert (run["usage"]["tool_calls"], run["unread"]) == (len(story.calls), [])


def test_async_code_sends_its_run_to_a_server(model, serve, full):
    hub = full.serve("--store", "hub")
    tell(STORIES["healthy"], model, serve, ARGUS_STORE=hub.url, ARGUS_TOKEN=hub.token)
    assert [run["graph"] for run in full.json("runs", "--store", "hub")] == ["marina"]


def test_a_remediation_of_ones_own_is_approved_audited_validated_and_undone(full):
    flag, driver = Path("new-checkout.flag"), subprocess.Popen([example("feature_flags")])
    try:
        waiting = full.incident(stage="approve")
        assert (waiting["subject"]["cluster"], flag.read_text()) == (None, "on")
        full.approve(waiting)
        history = [entry["message"] for entry in full.incident(resolution="fixed")["history"]]
        assert ("The change was applied." in history, flag.read_text()) == (True, "off")
        full.approve(full.json("incidents", "undo", waiting["id"], "--reason", "r")[0])
        until(lambda: flag.read_text() == "on")
    finally:
        driver.kill()
    actions = [record["entry"]["action"] for record in full.json("audit", "export")]
    assert actions[:4] == ["approve", "claim", "apply", "resolve"]
