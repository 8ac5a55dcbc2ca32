"""`POST /v1/traces`, and runs that a watched process sends."""

import contextlib
import gzip
import json
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import httpx
import zstandard
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

import argus
from reports import report
from services import free_port, until
from spans import crashed, model, protobuf, request, spans_of, tool, trace
from support import chain, typo

PROTOBUF = {"content-type": "application/x-protobuf"}


def test_the_real_exporter(full):
    hub, provider = full.serve(), TracerProvider()
    provider.add_span_processor(
        SimpleSpanProcessor(OTLPSpanExporter(f"{hub.url}/v1/traces", compression=Compression.Gzip))
    )
    span = provider.get_tracer("test").start_as_current_span
    with suppress(KeyError), span("agent", attributes={"gen_ai.operation.name": "invoke_agent"}):
        with span("chat", attributes=model("genai", None, "find")):
            pass
        with span(
            "find", attributes=tool("genai", "find", {"api_key": "tulip-season"}, "")
        ) as failing:
            raise KeyError("depot")
    provider.shutdown()
    [run] = until(lambda: hub.get("/api/v1/runs").json())
    assert (run["status"], run["forensics"]["root_cause"]["source_id"]) == (
        "failed",
        f"{failing.context.span_id:016x}",
    )
    with closing(sqlite3.connect(".argus/runs/argus.db")) as database:
        waiting = b"".join(
            zstandard.decompress(body) for [body] in database.execute("SELECT body FROM spans")
        )
    assert b"api_key" in waiting and b"tulip-season" not in waiting


def test_spans_may_come_late_twice_and_without_their_root(full):
    hub = full.serve()
    *children, root = spans_of(crashed())
    for batch in ([children[1]], [children[1]]):
        assert hub.post("/v1/traces", json=request(batch)).json() == {}
    [early] = until(lambda: hub.get("/api/v1/runs").json())
    hub.post("/v1/traces", json=request([root, children[0]]))
    [run] = until(lambda: hub.get("/api/v1/runs?failed=true").json())
    assert (run["id"], run["usage"]["input_tokens"], run["step_count"]) == (early["id"], 100, 2)


def test_replies_follow_the_specification(full):
    hub = full.serve()
    assert hub.post("/v1/traces", headers=PROTOBUF).content == b""
    spans = spans_of(crashed())
    spans[0]["spanId"] = "zz"
    assert (
        hub.post("/v1/traces", json=request(spans)).json()["partialSuccess"]["rejectedSpans"] == "1"
    )
    bomb = {
        "content": gzip.compress(bytes(100 << 20)),
        "headers": PROTOBUF | {"content-encoding": "gzip"},
    }
    for status, sent in [
        (400, {"content": b"\xff", "headers": PROTOBUF}),
        (413, bomb),
        (415, {"content": b"x"}),
    ]:
        reply = hub.post("/v1/traces", **sent)
        assert reply.status_code == status and Status.FromString(reply.content).message
    deep = hub.post(
        "/v1/traces", content=b"[" * 100_000, headers={"content-type": "application/json"}
    )
    assert deep.status_code == 400 and "recursion" in deep.json()["message"]


def test_a_watched_process_sends_its_runs_once_the_server_is_up(full):
    port = free_port()
    app = argus.watch(chain(typo), store=f"http://127.0.0.1:{port}")
    assert (
        [app.invoke({}) for _ in range(3)] and not argus.flush(0.3) and not Path(".argus").exists()
    )
    hub = full.serve("--store", "theirs", port=port)
    assert argus.flush(30)
    assert len(full.json("runs", "--failed", "--store", hub.url, ARGUS_TOKEN=hub.token)) == 3


def test_failures_that_recur_are_one_incident_until_runs_are_clean(full):
    hub = full.serve()
    for _ in range(3):
        hub.post("/v1/traces", json=crashed())
    incident = full.incident(occurrences=3)
    assert (incident["subject"]["name"], incident["recommendation"]["route"]) == (
        "helper",
        "guidance",
    )
    for _ in range(5):
        hub.post("/v1/traces", json=trace([("find_depot", {"id": 4}, "Leeds")]))
    full.incident(id=incident["id"], resolution="recovered")


def test_ingest_answers_503_while_the_database_is_down(full, postgres):
    url = postgres("up")
    assert "certificate" in full.run("runs", "--store", url.split("&")[0]).stderr
    hub = full.serve("--store", url)
    postgres("stop")
    assert hub.post("/v1/traces", json=crashed()).status_code == 503
    postgres("up")
    until(lambda: hub.post("/v1/traces", json=crashed()).status_code == 200)


def test_two_replicas_lose_nothing_when_one_is_killed_under_load(full, postgres):
    store = ["--store", postgres("up")]
    hubs, sent = [full.serve(*store), full.serve(*store)], []

    def deliver(spans, first):
        for hub in (hubs[first], hubs[1]):
            with suppress(httpx.TransportError):
                return hub.post(
                    "/v1/traces", content=protobuf(request(spans)), headers=PROTOBUF
                ).raise_for_status()
        raise AssertionError("no replica took the spans")

    def load():
        for _ in range(50):
            spans = spans_of(crashed())
            deliver(spans[:2], 0)
            deliver(spans[2:], 1)
            sent.append(spans[0]["traceId"])

    clients = [threading.Thread(target=load) for _ in range(3)]
    [client.start() for client in clients]
    until(lambda: len(sent) > 20)
    hubs[0].process.kill()
    [client.join() for client in clients]
    assert len(sent) == 150
    until(
        lambda: (
            {
                run["id"]
                for run in full.json("runs", "--failed", "--limit", "999", *store)
                if run["step_count"] == 2
            }
            == set(sent)
        )
    )
    full.incident(*store, occurrences=150)
    assert len(full.json("incidents", "list", "--all", *store)) == 1


def test_two_replicas_dispatch_a_plan_once(full, postgres):
    store = ["--store", postgres("up")]
    hubs = [full.serve(*store), full.serve(*store)] * 4
    with ThreadPoolExecutor(8) as pool:
        list(
            pool.map(
                lambda hub: hub.post("/api/v1/agent/reports", json=report()).raise_for_status(),
                hubs,
            )
        )
        [incident] = full.json("incidents", "list", *store)
        claim = {
            "progress": "claimed",
            "nonce": full.approve(incident, *store)["approval"]["nonce"],
        }
        replies = pool.map(
            lambda hub: (
                hub.post(f"/api/v1/agent/progress/{incident['id']}", json=claim).status_code
            ),
            hubs,
        )
        assert sorted(replies) == [204] + [409] * 7
    assert json.loads(full.run("audit", "verify", "--json", *store).stdout)["records"] == 2


def test_an_approval_that_was_used_before_is_gone(full):
    hub = full.serve()
    hub.post("/api/v1/agent/reports", json=report()).raise_for_status()
    [incident] = full.json("incidents", "list")
    nonce = full.approve(incident)["approval"]["nonce"]
    with contextlib.closing(sqlite3.connect(".argus/runs/argus.db")) as database, database:
        database.execute("INSERT INTO spent_nonces VALUES (?)", [nonce])
    claim = {"progress": "claimed", "nonce": nonce}
    assert hub.post(f"/api/v1/agent/progress/{incident['id']}", json=claim).status_code == 410


def test_a_secret_that_one_request_marks_is_gone_from_the_others(full):
    hub = full.serve()
    document = trace([("log_in", {"password": "48213977"}, "Welcome.")], "I used 48213977.")
    answer, *rest = spans_of(document)
    for batch in ([answer], rest):
        hub.post("/v1/traces", json=request(batch))
    until(lambda: [run for run in hub.get("/api/v1/runs").json() if run["step_count"] == 3])
    assert hub.get("/api/v1/runs/last").json()["output"] == "I used [REDACTED]."


def test_a_secret_is_known_to_another_server_on_the_store(full):
    secret = "heron-" + "7f3a" * 200
    document = trace([("log_in", {"password": secret}, "Welcome.")], f"I used x={secret}.")
    answer, *rest = spans_of(document)
    full.serve().post("/v1/traces", json=request(rest))
    other = full.serve()
    other.post("/v1/traces", json=request([answer]))
    until(lambda: [run for run in other.get("/api/v1/runs").json() if run["step_count"] == 3])
    assert other.get("/api/v1/runs/last").json()["output"] == "I used x=[REDACTED]."
    with closing(sqlite3.connect(".argus/runs/argus.db")) as database:
        waiting = [
            zstandard.decompress(row[0]) for row in database.execute("SELECT body FROM spans")
        ]
        marks = database.execute("SELECT mark FROM secret_marks").fetchall()
    assert len(waiting) == 2 and "7f3a7f3a" not in str([waiting, marks])


def test_a_deep_argument_does_not_break_listings(full):
    hub, deep = full.serve(), json.loads("[" * 126 + "]" * 126)
    hub.post("/v1/traces", json=trace([("find", deep, "Error: no")]))
    assert len(hub.get("/api/v1/runs?failed=true").json()) == 1
