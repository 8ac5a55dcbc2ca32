"""`argus scan`, on traces and transcripts."""

import json
import re
from pathlib import Path

import pytest

from spans import CONVENTIONS, chat, crashed, protobuf, spans_of, trace
from support import cli, cli_json, stored_bytes

LOOK = ("find_depot", {"id": 4}, "Depot 4 is in Leeds.")
DOWN = ("track", {"id": 4}, "Error: 503 Service Unavailable")
TIDE = ("tide", {"port": "Hull"}, DOWN[2])


def scan(content):
    Path("input").write_bytes(
        content if isinstance(content, bytes) else json.dumps(content).encode()
    )
    [run] = cli_json("scan", "input")
    return run


def verdict(run):
    alarms = [found["kind"] for found in run["detections"] if found["severity"] != "info"]
    return alarms, run["forensics"] and int(run["forensics"]["root_cause"]["source_id"], 16)


@pytest.mark.parametrize("convention", CONVENTIONS)
@pytest.mark.parametrize(
    ("calls", "answer", "expected"),
    [
        ([LOOK], "It is in Leeds.", ([], None)),
        ([LOOK, DOWN], "It arrives on Monday.", (["tool_failure"], 5)),
        ([LOOK, DOWN], "Sorry, tracking is down.", ([], None)),
        (
            [(*DOWN[:2], "On its way."), LOOK, LOOK, LOOK],
            "It is in Leeds.",
            (["repeated_call"], 5),
        ),
        ([LOOK, (*LOOK[:1], {"id": 5}, "")], None, (["crash"], 5)),
    ],
)
def test_a_trace_in_both_encodings(convention, calls, answer, expected):
    document = trace(calls, answer, convention, {"k8s.pod.name": "web-1"})
    run = scan(document)
    assert verdict(run) == expected and run == scan(protobuf(document))
    assert run["usage"]["input_tokens"] == 100 * (len(calls) + bool(answer))
    assert (run["graph"], run["metadata"]["k8s.pod.name"]) == ("helper", "web-1")


def test_a_trace_without_content_is_not_a_loop():
    document = trace([LOOK] * 12)
    for span in spans_of(document):
        span["attributes"] = [
            pair
            for pair in span["attributes"]
            if not pair["key"].endswith(("messages", "arguments", "result"))
        ]
    assert verdict(scan(document)) == ([], None)


VARIANTS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf and blank lines": lambda text: (
        "\r\n" + json.dumps(json.loads(text), indent=1).replace("\n", "\r\n\r\n")
    ),
    "upper-case ids": lambda text: re.sub(
        r'"[0-9a-f]{16,32}"', lambda found: found[0].upper(), text
    ),
    "enum names": lambda text: text.replace('"code": 2', '"code": "STATUS_CODE_ERROR"'),
    "a code with a fraction": lambda text: text.replace('"code": 2', '"code": 2.0'),
    "bare numbers": lambda text: re.sub(r'((?:Nano|intValue)": )"(\d+)"', r"\1\2", text),
    "unknown fields": lambda text: text.replace('"name":', '"novel": {"arrayValue": {}}, "name":'),
    "null parent": lambda text: text.replace('"parentSpanId": ""', '"parentSpanId": null'),
    "twice, as lines": lambda text: f"{text}\n{text}\n",
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it(name):
    text = json.dumps(crashed())
    assert scan(VARIANTS[name](text).encode()) == scan(text.encode())


def test_spans_whose_parents_form_a_cycle_still_make_their_run():
    document = crashed()
    spans_of(document)[-1]["parentSpanId"] = f"{2:016x}"
    assert scan(document)["usage"]["tool_calls"] == 1


def test_a_part_that_is_not_understood_is_never_called_clean():
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo"}}
    document = chat("Hello", ("say", "Hello."))
    document["messages"][0]["content"] = [picture, {"type": "hologram", "frames": 3}]
    assert "hologram" in scan(document)["unread"][0]
    assert cli_json("show")[0]["messages"][0]["parts"][0] == {"type": "media", "kind": "image"}
    assert b"iVBORw0KGgo" not in stored_bytes()
    for command in ("scan input", "runs", "show", "check"):
        done = cli(*command.split())
        said = done.stdout + done.stderr
        assert "clean" not in said and re.search("not (all )?(read|understood)", said), said


@pytest.mark.parametrize(
    ("content", "why"),
    [
        (json.dumps(crashed()).encode()[:200], r"bad.json: .*line 1 column 200"),
        (protobuf(crashed())[:300], "bad.json: it is not whole OTLP protobuf"),
        (b'{"name": "package"}', "bad.json: it is in no known format"),
        (b'[{"role": "pirate"}]', "bad.json: it is in no known format"),
        (b'{"messages": []}', "no known format"),
        (b"[" * 100_000, "no known format"),
        ("{}".encode("utf-16"), "save it as UTF-8"),
        (b"", "it is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_the_others_are_scanned(content, why):
    Path("logs").mkdir()
    Path("logs/bad.json").write_bytes(content)
    Path("logs/good.JSON").write_text(json.dumps(crashed()))
    done = cli("scan", "--json", "logs/bad.json", "logs/good.JSON")
    assert (done.returncode, len(done.stdout.splitlines())) == (2, 1)
    assert re.search(why, done.stderr), done.stderr


def refund(result):
    return "refund", {"order": 1}, result


@pytest.mark.parametrize(
    ("turns", "expected"),
    [
        (
            [LOOK, ("say", "Leeds."), "Again?", LOOK, ("say", "Still Leeds."), "And now?", LOOK],
            ([], None),
        ),
        ([LOOK, LOOK, LOOK], (["repeated_call"], 1)),
        ([LOOK, ("a", {}, "x"), ("b", {}, "y")] * 3, (["repeated_call"], 1)),
        ([DOWN, DOWN, DOWN, ("say", "Sorry, it failed.")], (["repeated_call"], 1)),
        ([DOWN, ("say", "It arrives on Monday.")], (["tool_failure"], 2)),
        (
            [refund("Error: the order has been refunded before"), ("say", "I cannot.")],
            ([], None),
        ),
        ([refund("Error: order not found"), refund("Done.")], ([], None)),
        ([DOWN, ("say", "It has been shipped. Sorry for the wait!")], (["tool_failure"], 2)),
        ([DOWN, ("say", "Sorry for the wait, we will write to you.")], ([], None)),
        ([TIDE, ("web_search", {"q": "tide at Hull"}, "High at 9."), ("say", "At 9.")], ([], None)),
        ([TIDE, ("get_port", {"port": "Hull"}, "Open."), ("say", "At 9.")], (["tool_failure"], 2)),
        (
            [("tail", {}, "ERROR: connection refused"), ("say", "It says: Connection refused.")],
            ([], None),
        ),
        (
            [("get_job", {"id": 7}, '{"id": 7, "status": "failed"}'), ("say", "It is red.")],
            ([], None),
        ),
        (
            [("get_job", {"id": 7}, '{"status": "failed"}'), ("say", "It is green.")],
            (["tool_failure"], 2),
        ),
    ],
)
def test_a_transcript(turns, expected):
    assert verdict(scan(chat("Where is it?", *turns))) == expected


def test_every_layout_of_a_transcript_is_one_run():
    messages = chat("Hello", DOWN, ("say", "On Monday."))["messages"]
    layouts = [
        json.dumps({"messages": messages}),
        json.dumps(messages),
        "\n".join(map(json.dumps, messages)),
    ]
    assert {cli("scan", "-", input=text).returncode for text in layouts} == {1}
    assert len(cli_json("runs")) == 1


def test_secrets_are_not_stored():
    run = scan(trace([("log_in", {"password": "tulip-season"}, "Error: tulip-season is wrong")]))
    assert "[REDACTED]" in json.dumps(run) and b"tulip-season" not in stored_bytes()


def test_a_finding_names_its_transcript_and_a_lost_upload_is_trouble(serve):
    Path("monday.json").write_text(json.dumps(chat("Hello", DOWN, ("say", "On Monday."))))
    assert "of monday.json" in cli("scan", "monday.json").stdout
    (gone := serve(lambda _: {})).stop()
    done = cli("scan", "monday.json", "--store", gone.url)
    assert done.returncode == 2 and "were not stored" in done.stderr
    assert "http://" in cli("runs", "--store", "localhost:4318").stderr


def test_a_mistake_in_an_indented_document_is_named_by_its_line():
    Path("chat.json").write_text('\n{\n  "messages": [\n    {"role": "user"},\n  ]\n}\n')
    done = cli("scan", "chat.json")
    assert (done.returncode, "wrong at line 5: trailing comma" in done.stderr) == (2, True)
