"""OTLP as exporters send it: gRPC, logs and metrics."""

import gzip
import json
import os
import re
import shlex
import sys
from pathlib import Path

import grpc
import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import (
    ExportLogsServiceRequest,
    ExportLogsServiceResponse,
)
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import (
    ExportMetricsServiceRequest,
    ExportMetricsServiceResponse,
)
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from services import output, until
from spans import Spans, crashed, model, protobuf, spans_of, tool, trace
from support import ROOT

PROTOBUF = {"content-type": "application/x-protobuf"}
TRACES = "trace.v1.TraceService"
Code = grpc.StatusCode

AGENT = """
import logging
from opentelemetry import _logs, metrics, trace

span, events = trace.get_tracer("shop").start_as_current_span, _logs.get_logger("shop")
with span("agent", attributes={"gen_ai.operation.name": "invoke_agent"}):
    with span("chat", attributes={"gen_ai.operation.name": "chat"}):
        events.emit(event_name="gen_ai.user.message", body={"content": "Are you open?"})
        events.emit(event_name="gen_ai.choice", body={"message": {"content": "Until six."}})
        events.emit(body="an ordinary line")
metrics.get_meter("shop").create_counter("questions").add(1)
logging.basicConfig(filename="complaints.log", force=True)
"""


def export(hub, body, service=TRACES, metadata=(), options=(), **more):
    """The response, or the code of the refusal."""
    with grpc.insecure_channel(hub.url.removeprefix("http://"), options) as channel:
        method = channel.unary_unary(f"/opentelemetry.proto.collector.{service}/Export")
        try:
            return method(body, metadata=metadata, timeout=60, **more)
        except grpc.RpcError as refusal:
            assert refusal.details()
            return refusal.code()


def run_with(hub, answer):
    def last():
        run = hub.get("/api/v1/runs/last").json()
        return run.get("output") == answer and run

    return until(last)


@pytest.mark.parametrize("compression", [grpc.Compression.NoCompression, grpc.Compression.Gzip])
def test_what_the_real_grpc_exporter_sent_outlives_the_server(full, compression):
    hub, provider = full.serve(), TracerProvider()
    exporter = OTLPSpanExporter(hub.url, compression=compression)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    span = provider.get_tracer("test").start_as_current_span
    with span("agent", attributes={"gen_ai.operation.name": "invoke_agent"}):
        span_of_tool = tool("genai", "find", {"plant": "fern"}, "Aisle 4. " * 1000)
        for attributes in (span_of_tool, model("genai", "Aisle 4.", None)):
            with span("work", attributes=attributes):
                pass
    provider.shutdown()
    hub.process.kill()
    [run] = full.json("runs")
    assert (run["step_count"], run["usage"]["input_tokens"]) == (2, 100)


@pytest.mark.parametrize("protocol", [None, "http/protobuf"])
def test_the_documented_command(full, protocol):
    hub = full.serve()
    [line] = re.findall(r"^OTEL_.*agent\.py$", (ROOT / "docs/traces.md").read_text(), re.M)
    Path("agent.py").write_text(AGENT)
    env = {key: value for key, value in os.environ.items() if not key.startswith("OTEL_")}
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    env |= {"OTEL_EXPORTER_OTLP_PROTOCOL": protocol} if protocol else {}
    output("env", *shlex.split(line.replace("http://127.0.0.1:4318", hub.url)), env=env)
    assert Path("complaints.log").read_text() == ""
    assert run_with(hub, "Until six.")["input"] == "Are you open?"


def test_grpc_has_the_guards_of_http(full):
    hub, body = full.serve("--host", "argus.example"), protobuf(crashed())

    def bearer(can):
        return [("authorization", f"Bearer {full.token(can, can)}")]

    allowed = bearer("ingest")
    for service in (TRACES, "logs.v1.LogsService", "metrics.v1.MetricsService"):
        assert export(hub, body, service) == Code.UNAUTHENTICATED
    assert export(hub, body, metadata=bearer("view")) == Code.PERMISSION_DENIED
    foreign = [("grpc.default_authority", "other.example")]
    assert export(hub, body, metadata=allowed, options=foreign) == Code.PERMISSION_DENIED
    assert full.json("runs") == []
    known = [("grpc.default_authority", "argus.example")]
    assert export(hub, body, metadata=allowed, options=known) == b""
    assert len(full.json("runs")) == 1


def test_grpc_has_the_limits_of_http(full):
    hub = full.serve()
    assert export(hub, b"") == b""
    assert export(hub, b"\xff") == Code.INVALID_ARGUMENT
    assert export(hub, b"", "profiles.v1development.ProfilesService") == Code.UNIMPLEMENTED
    assert export(hub, bytes(21 << 20)) == Code.RESOURCE_EXHAUSTED
    packed = {"compression": grpc.Compression.Gzip}
    assert export(hub, bytes(21 << 20), **packed) == Code.RESOURCE_EXHAUSTED
    assert export(hub, protobuf(trace([("read", {}, "leaf " * 10**6)]))) == b""
    document = crashed()
    spans_of(document)[0]["spanId"] = "00"
    reply = ExportTraceServiceResponse.FromString(export(hub, protobuf(document)))
    assert reply.partial_success.rejected_spans == 1


def test_grpc_asks_for_a_retry_while_the_database_is_down(full, postgres):
    hub = full.serve("--store", postgres("up"))
    postgres("stop")
    assert export(hub, protobuf(crashed())) == Code.UNAVAILABLE
    postgres("up")
    until(lambda: export(hub, protobuf(crashed())) == b"")


def test_metrics_and_other_logs_are_reported_as_not_kept(full):
    hub = full.serve()
    metrics = {"scopeMetrics": [{"metrics": [{"sum": {"dataPoints": [{}, {}]}}]}]}
    logs = {"scopeLogs": [{"logRecords": [{"body": {"stringValue": "started"}}]}]}
    answer = hub.post("/v1/metrics", json={"resourceMetrics": [metrics]}).json()
    assert answer["partialSuccess"]["rejectedDataPoints"] == "2"
    answer = hub.post("/v1/logs", json={"resourceLogs": [logs]}).json()
    assert answer["partialSuccess"]["rejectedLogRecords"] == "1"

    sent = ExportMetricsServiceRequest()
    sent.resource_metrics.add().scope_metrics.add().metrics.add().gauge.data_points.add()
    reply = export(hub, sent.SerializeToString(), "metrics.v1.MetricsService")
    assert ExportMetricsServiceResponse.FromString(reply).partial_success.rejected_data_points == 1
    sent = ExportLogsServiceRequest()
    sent.resource_logs.add().scope_logs.add().log_records.add()
    packed = PROTOBUF | {"content-encoding": "gzip"}
    reply = hub.post("/v1/logs", content=gzip.compress(sent.SerializeToString()), headers=packed)
    partial = ExportLogsServiceResponse.FromString(reply.content).partial_success
    assert partial.rejected_log_records == 1

    for path, status in [("/v1/logs", 400), ("/v1/metrics", 400), ("/v1/profiles", 404)]:
        refused = hub.post(path, content=b"\xff", headers=PROTOBUF)
        assert refused.status_code == status and Status.FromString(refused.content).message
    assert hub.post("/v1/logs", json={}).json() == hub.post("/v1/metrics", json={}).json() == {}


@pytest.mark.parametrize("order", [("logs", "logs", "traces"), ("traces", "logs", "logs")])
def test_log_records_join_their_trace_once_in_any_order(full, order):
    hub, built = full.serve(), Spans()
    chat = built.add("chat", {"gen_ai.operation.name": "chat"})
    log_in = {"id": "a", "function": {"name": "log_in", "arguments": '{"password": "moss-4471"}'}}
    built.log(chat, "gen_ai.user.message", {"content": "Log in."})
    built.log(chat, "gen_ai.assistant.message", {"tool_calls": [log_in]})
    built.log(chat, "gen_ai.tool.message", {"id": "a", "content": "Welcome."})
    built.log(chat, "gen_ai.choice", {"message": {"content": "I used moss-4471."}})
    for signal in order:
        assert hub.post(f"/v1/{signal}", json=getattr(built, signal)()).json() == {}
    run = run_with(hub, "I used [REDACTED].")
    assert [each["role"] for each in run["messages"]] == ["user", "assistant", "tool", "assistant"]


def test_half_a_character_costs_no_batch(full):
    hub = full.serve()
    document = json.dumps(trace([("read", {}, "Sunny ###")]))
    cut = document.replace("###", "\\ud83c")
    assert (
        hub.post("/v1/traces", content=cut, headers={"content-type": "application/json"}).json()
        == {}
    )
    # These ids hold the bytes of half a pair too, and must stay as they are.
    document = trace([("read", {}, "Sunny ###")])
    for span in spans_of(document):
        span["traceId"] = "eda0bc" + "1" * 26
    assert export(hub, protobuf(document).replace(b"###", b"\xed\xa0\xbc")) == b""
    runs = [hub.get(f"/api/v1/runs/{run['id']}").json() for run in full.json("runs")]
    assert [run["steps"][1]["calls"][0]["result"] for run in runs] == ["Sunny \ufffd"] * 2
    assert "eda0bc" + "1" * 26 in [run["id"] for run in runs]
