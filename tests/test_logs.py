"""`argus scan`, on the logs of coding agents, evaluation harnesses and model APIs."""

import gzip
import json
import os
from pathlib import Path

import pytest

import logs
from support import cli, cli_json, script

HEALTHY = [
    ("make", "tide.h: no such file", 2),
    ("ls src", "tide.c", 0),
    ("cat Makefile", "all:", 0),
]
LOOPING = [("ls src", "tide.c", 0)] * 6
# Each format, with whether it marks a failure, and the tokens in, cached and out that it holds.
FORMATS = [
    (logs.claude_code, 1, [400, 240, 28]),
    (logs.codex, 1, [400, 240, 28]),
    (logs.gemini_cli, 1, [400, 240, 28]),
    (logs.gemini_cli_lines, 1, [400, 240, 28]),
    (logs.atif, 0, [400, 240, 28]),
    (logs.inspect, 1, [400, 240, 28]),
    (logs.inspect_zip, 1, [400, 240, 28]),
    (logs.mini_swe_agent, 1, [400, 240, 28]),
    (logs.swe_agent, 0, [400, 0, 28]),
    (logs.openhands, 1, [300, 180, 21]),
    (logs.openhands_sdk, 1, [0, 0, 0]),
    (logs.anthropic, 1, [0, 0, 0]),
    (logs.responses, 0, [0, 0, 0]),
    (logs.gemini_api, 1, [0, 0, 0]),
]


def scan(content):
    Path("log").write_bytes(content)
    return cli_json("scan", "log")


def alarms(run):
    return [found["kind"] for found in run["detections"] if found["severity"] != "info"]


@pytest.mark.parametrize(("write", "failed", "tokens"), FORMATS)
def test_each_format_tells_the_same_session(write, failed, tokens):
    [run] = scan(write(HEALTHY))
    usage = run["usage"]
    assert (alarms(run), run["unread"]) == ([], [])
    assert (usage["model_calls"], usage["tool_calls"], usage["failed_tool_calls"]) == (4, 3, failed)
    assert [usage[f"{kind}_tokens"] for kind in ("input", "cached", "output")] == tokens
    said = [m for m in cli_json("show", run["id"])[0]["messages"] if m["role"] != "system"]
    assert [said[0]["parts"][-1]["text"], said[-1]["parts"][-1]["text"]] == [logs.TASK, logs.ANSWER]

    saved = write(LOOPING)
    if write is not logs.inspect_zip:
        saved = gzip.compress(b"\xef\xbb\xbf" + saved.replace(b"\n", b"\r\n\r\n"))
    assert [alarms(run) for run in scan(saved)] == [["repeated_call"]]


@pytest.mark.parametrize(
    "content",
    [
        logs.mini_swe_agent(HEALTHY, "LimitsExceeded"),
        logs.swe_agent(HEALTHY, "submitted (exit_cost)"),
        logs.openhands(HEALTHY, "RuntimeError: Agent reached maximum iteration."),
        logs.inspect(HEALTHY, limit={"type": "message", "limit": 8}),
    ],
    ids=["mini-swe-agent", "swe-agent", "openhands", "inspect"],
)
def test_a_run_that_ends_on_a_limit(content):
    assert [alarms(run) for run in scan(content)] == [["limit_reached"]]


def test_a_sub_agent_is_a_run_in_its_sessions_thread():
    main, helper = logs.claude_lines(HEALTHY), logs.claude_lines(LOOPING, isSidechain=True)
    runs = scan(logs.lines([*main[:3], *helper[:5], *main[3:], *helper[5:], *main]))
    found = [(run["graph"], run["thread_id"], run["usage"]["tool_calls"]) for run in runs]
    assert found == [("claude-code", "s1", 3), ("claude-code/sub-agent", "s1", 6)]
    assert [alarms(run) for run in runs] == [[], ["repeated_call"]]


def test_compaction_keeps_what_came_before_and_a_retry_is_no_failure():
    records = logs.claude_lines(HEALTHY)
    summary = {"role": "user", "content": f"So far, the user asked: {logs.TASK}"}
    outage = {"role": "assistant", "model": "<synthetic>", "content": "API Error: 529"}
    records[4:4] = [
        records[0] | {"uuid": "a", "isCompactSummary": True, "message": summary},
        records[1] | {"uuid": "b", "message": outage},
    ]
    [run] = scan(logs.lines(records))
    assert (run["status"], alarms(run), run["usage"]["tool_calls"]) == ("completed", [], 3)
    [shown] = cli_json("show")
    last = shown["steps"][-1]["calls"][0]
    assert last["given"][0]["start"] == 3
    assert [run["status"] for run in scan(logs.lines(logs_of("other", records[:6])))] == ["failed"]


def logs_of(session, records):
    return [record | {"sessionId": session} for record in records]


def test_a_bad_line_is_named_and_the_rest_is_read():
    lines = logs.claude_code(LOOPING).splitlines(keepends=True)
    lines[2] = lines[2][:50] + b"\n"
    lines[4] = lines[4].replace(b"tide.c", b"tide.c \\ud83d")
    Path("log").write_bytes(b"".join(lines))
    done = cli("--json", "scan", "log")
    run = json.loads(done.stdout)
    assert done.returncode == 2 and "log: line 3 is not JSON" in done.stderr
    assert (alarms(run), run["usage"]["tool_calls"]) == (["repeated_call"], 6)
    assert "line 3" in run["unread"][0]


def test_a_folder_is_read_by_content_and_again_only_where_it_changed():
    Path("logs/.hidden").mkdir(parents=True)
    files = {
        "a.traj": logs.swe_agent(LOOPING),
        ".hidden/b.jsonl": logs.lines(logs.claude_lines(LOOPING)[:12])[:-9],
        "begun.jsonl": b'{"type": "us',
        "notes.md": b"[a link](here)\n",
        "package.json": b'{"name": "tides"}',
        "LICENSE": b"\nTerms.\n\x0c\nMore terms.",
        "lint.json": b'[{"filePath": "a.js", "messages": []}]',
        "photo.png": b"\x89PNG\r\n\x1a\n" + os.urandom(999),
    }
    for name, content in files.items():
        Path("logs", name).write_bytes(content)
    first = cli("scan", "logs")
    assert first.returncode == 1 and "6 files skipped" in first.stderr
    causes = first.stdout.split("Commonest causes")[1]
    assert "repeated_call  Bash in claude-code" in causes and "ls in swe-agent" in causes

    Path("logs/.hidden/b.jsonl").write_bytes(logs.claude_code(LOOPING))
    second = cli("scan", "logs")
    assert second.returncode == 1 and "1 file unchanged" in second.stderr
    assert "a.traj" not in second.stdout and "b.jsonl" in second.stdout
    assert [run["usage"]["tool_calls"] for run in cli_json("runs")] == [6, 6]
    assert len(cli_json("check")) == 2

    Path("argus.yaml").write_text("rules: {repeated_call: off}")
    assert cli("scan", "logs").returncode == 0


def test_a_saved_conversation_that_grows_is_one_run_and_another_is_not():
    messages = json.loads(logs.anthropic(HEALTHY))["messages"]
    for saved, runs in [(messages[:3], 1), (messages, 1), (messages[1:], 2)]:
        scan(logs.document(saved))
        assert len(cli_json("runs")) == runs


def test_a_copy_of_part_of_a_session_keeps_its_own_verdict():
    records = logs.claude_lines(HEALTHY)
    outage = {"role": "assistant", "model": "<synthetic>", "content": "API Error: 529"}
    Path("part").write_bytes(
        logs.lines([*records[:4], records[1] | {"uuid": "b", "message": outage}])
    )
    assert [alarms(run) for run in scan(logs.lines(records))] == [[]]
    assert [cli("scan", "part").returncode for _ in range(2)] == [1, 1]


def test_a_conversation_whose_line_is_being_written_is_left_for_the_next_scan():
    both = logs.lines(json.loads(logs.anthropic(told))["messages"] for told in (HEALTHY, LOOPING))
    assert (len(scan(both[:-60])), len(scan(both)), len(cli_json("runs"))) == (1, 2, 2)


def test_sessions_that_start_alike_and_go_different_ways_are_both_kept():
    for _ in range(2):
        for commands in (LOOPING, HEALTHY, HEALTHY[1:]):
            scan(logs.openhands(commands))
    assert (len(cli_json("runs")), len(cli_json("runs", "--failed"))) == (3, 1)


def test_a_session_that_is_under_way_has_not_stopped_short():
    commands = [(f"cc part{n}.c", f"part{n}.c: syntax error", 1) for n in range(6)]
    [run] = scan(logs.lines(logs.claude_lines(commands)[:-1]))
    assert (run["status"], alarms(run)) == ("interrupted", [])


def test_a_file_in_no_known_format_is_told_those_that_are():
    Path("package.json").write_text('{"name": "tides"}')
    done = cli("scan", "package.json")
    assert done.returncode == 2 and "Claude Code, Codex CLI" in done.stderr


MISSION = """
    import pickle
    from agent_vitals import AgentVitals, JSONLExporter
    def attempt(mission, gain, **options):
        vitals = AgentVitals(mission_id=mission, **options)
        for n in range(1, 13):
            counts = {"findings_count": 1 + n * gain, "total_tokens": 900 * n, "error_count": 0}
            vitals.step(coverage_score=0.1 + 0.05 * n * gain, **counts)
        return vitals
    pickle.dumps(attempt("steady", 1))
    attempt("stuck", 0, exporters=[JSONLExporter("logs")])
"""


def test_a_mission_is_a_run_under_argus_run_and_in_its_log():
    runs = {run["graph"]: run for run in cli_json("run", script(MISSION))}
    assert [alarms(runs[name]) for name in ("steady", "stuck")] == [[], ["vitals_loop"]]
    assert runs["stuck"]["step_count"] == 12
    assert cli_json("scan", "logs") == [runs["stuck"]] and len(cli_json("runs")) == 2

    [log] = Path("logs").rglob("*.jsonl")
    bare = [{"signals": json.loads(line)["signals"]} for line in log.read_text().splitlines()]
    assert [alarms(run) for run in scan(logs.lines(bare))] == [["vitals_loop"]]
