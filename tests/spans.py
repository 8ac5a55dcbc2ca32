"""Traces and transcripts, in each convention's words."""

import json
import secrets
import time

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

CONVENTIONS = ["openinference", "openllmetry", "genai"]


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [any_value(item) for item in value]}}
    return {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}


def pairs(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


class Spans:
    """One trace, built span by span. Each starts a millisecond after the one before."""

    def __init__(self):
        self.id, self.spans, self.records = secrets.token_hex(16), [], []

    def add(self, name, attributes, parent=None, events=(), error=None):
        number = len(self.spans) + 1
        start = 1_780_000_000 * 10**9 + number * 10**6
        span = {
            "traceId": self.id,
            "spanId": f"{number:016x}",
            "parentSpanId": parent["spanId"] if parent else "",
            "name": name,
            "startTimeUnixNano": str(start),
            "attributes": pairs(attributes),
            "events": [{"name": name, "attributes": pairs(fields)} for name, fields in events],
            "status": {"code": 2, "message": error} if error else {},
        }
        self.spans.append(span)
        ending = span
        while ending:
            ending["endTimeUnixNano"] = str(start + 500_000)
            ending = next((s for s in self.spans if s["spanId"] == ending["parentSpanId"]), None)
        return span

    def log(self, span, event, body=None, attributes=None):
        """All of a span's records have the same time, as they may with a coarse clock."""
        self.records.append(
            {
                "traceId": self.id,
                "spanId": span["spanId"],
                "timeUnixNano": span["startTimeUnixNano"],
                "eventName": event,
                "attributes": pairs(attributes or {}),
                "body": any_value(body or {}),
            }
        )

    def traces(self):
        return request(self.spans, {"service.name": "nursery"})

    def logs(self):
        return {"resourceLogs": [{"scopeLogs": [{"logRecords": self.records}]}]}


def model(convention, text, tool):
    if convention == "openinference":
        said = {"tool_calls.0.tool_call.function.name": tool} if tool else {"content": text}
        reply = {f"llm.output_messages.0.message.{key}": value for key, value in said.items()}
        return {
            "openinference.span.kind": "LLM",
            "llm.token_count.prompt": 100,
            "llm.token_count.completion": 10,
            **reply,
        }
    part = {"type": "tool_call", "name": tool} if tool else {"type": "text", "content": text}
    messages = json.dumps([{"role": "assistant", "parts": [part]}])
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.usage.input_tokens": 100,
        "gen_ai.usage.output_tokens": 10,
        "gen_ai.output.messages": messages,
    }


def tool(convention, name, arguments, result):
    message = {"content": result, "tool_call_id": secrets.token_hex(4)}
    if convention == "openinference":
        return {
            "openinference.span.kind": "TOOL",
            "tool.name": name,
            "input.value": json.dumps(arguments),
            "output.value": json.dumps({"type": "tool", "data": message}),
        }
    if convention == "openllmetry":
        arguments = {
            "input_str": "",
            "inputs": arguments,
            "kwargs": {"tool_call_id": message["tool_call_id"]},
        }
        result = json.dumps({"output": {"lc": 1, "kwargs": message}, "kwargs": {}})
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.arguments": json.dumps(arguments),
        "gen_ai.tool.call.result": result,
    }


def trace(calls, answer="It arrives on Monday.", convention="genai", resource=None, asked=None):
    """`calls` are a tool's name, arguments and result. With no answer, the last one crashes.
    Span 1 is the root, and the nth tool's span is 2n + 1."""
    work = [
        {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": "helper",
            "gen_ai.usage.input_tokens": 999,
        }
    ]
    for call in calls:
        work += [model(convention, None, call[0]), tool(convention, *call)]
    work += [model(convention, answer, None)] * bool(answer)
    if asked:
        given = [{"role": "user", "parts": [{"type": "text", "content": asked}]}]
        work[1]["gen_ai.input.messages"] = json.dumps(given)
    trace_id, start, spans = secrets.token_hex(16), time.time_ns(), []
    for number, attributes in enumerate(work, 1):
        times = {
            "startTimeUnixNano": str(start + number * 10**6),
            "endTimeUnixNano": str(
                start + (len(work) + 1 if number == 1 else number) * 10**6 + 500_000
            ),
        }
        spans.append(
            {
                "traceId": trace_id,
                "spanId": f"{number:016x}",
                "parentSpanId": f"{1:016x}" * (number > 1),
                "name": "span",
                "attributes": pairs(attributes),
                **times,
            }
        )
    for span in [] if answer else [spans[0], spans[-1]]:
        span["status"] = {"code": 2, "message": "no such depot"}
    return request(spans[::-1], resource)


def crashed(**more):
    return trace([("find_depot", {"id": 4}, "")], answer=None, **more)


def request(spans, resource=None):
    return {
        "resourceSpans": [
            {"resource": {"attributes": pairs(resource or {})}, "scopeSpans": [{"spans": spans}]}
        ]
    }


def spans_of(document):
    return document["resourceSpans"][0]["scopeSpans"][0]["spans"]


def protobuf(document):
    message = ParseDict(document, ExportTraceServiceRequest())
    for span, written in zip(
        message.resource_spans[0].scope_spans[0].spans, spans_of(document), strict=True
    ):
        span.trace_id, span.span_id, span.parent_span_id = (
            bytes.fromhex(written[key]) for key in ("traceId", "spanId", "parentSpanId")
        )
    return message.SerializeToString()


def chat(*turns):
    """A turn is a user's text, `("say", text)`, or a tool's name, arguments and result."""
    messages = []
    for number, turn in enumerate(turns):
        if isinstance(turn, str):
            messages.append({"role": "user", "content": turn})
        elif turn[0] == "say":
            messages.append({"role": "assistant", "content": turn[1]})
        else:
            call = {
                "id": f"c{number}",
                "type": "function",
                "function": {"name": turn[0], "arguments": json.dumps(turn[1])},
            }
            messages += [
                {"role": "assistant", "content": None, "tool_calls": [call]},
                {"role": "tool", "tool_call_id": call["id"], "content": turn[2]},
            ]
    return {"messages": messages}
