"""One agent's work, told in each producer's spans and in the exports of tracing tools."""

import base64
import json
import os
import sys
from datetime import datetime, timezone
from json import dumps
from pathlib import Path

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from services import output, until
from spans import Spans, crashed, model, protobuf, spans_of, tool
from support import cli, cli_json

QUESTION, ANSWER = "Do you have a fern?", "Yes, in aisle 4."
ARGUMENTS, RESULT = {"plant": "fern"}, {"aisle": 4}
ERROR = "the stock list is locked"


def turns(count):
    """For each model call: the ids of the calls so far, and of the one that it asks for."""
    ids = [f"call_{number}" for number in range(count)]
    return [(ids[:at], ids[at] if at < count else None) for at in range(count + 1)]


def vercel(count, fails, old=False):
    built = Spans()
    arguments = "args" if old else "input"
    named = {"ai.telemetry.functionId": "gardener"}
    tokens = {"ai.usage.promptTokens": 100, "ai.usage.completionTokens": 10}
    root = built.add("ai.streamText", {"ai.operationId": "ai.streamText"} | named | tokens)
    result = {"result": RESULT} if old else {"output": {"type": "json", "value": RESULT}}
    for earlier, asked in turns(count):
        given = [{"role": "user", "content": [{"type": "text", "text": QUESTION}]}]
        for id in earlier:
            call = {"toolCallId": id, "toolName": "find"}
            given += [
                {
                    "role": "assistant",
                    "content": [call | {"type": "tool-call", arguments: ARGUMENTS}],
                },
                {"role": "tool", "content": [call | {"type": "tool-result"} | result]},
            ]
        call = {"toolCallId": asked, "toolName": "find", arguments: dumps(ARGUMENTS)}
        reply = {"ai.response.toolCalls": dumps([call])} if asked else {"ai.response.text": ANSWER}
        step = {"ai.operationId": "ai.streamText.doStream", "ai.prompt.messages": dumps(given)}
        built.add("step", step | named | tokens | reply, root)
        if asked:
            ran = {"name": "find", "id": asked, "args": dumps(ARGUMENTS), "result": dumps(RESULT)}
            ran = {f"ai.toolCall.{key}": value for key, value in ran.items()}
            error = ERROR if fails and not earlier else None
            built.add("ai.toolCall", {"ai.operationId": "ai.toolCall"} | ran, root, error=error)
    return [built.traces()]


def vercel_4(count, fails):
    return vercel(count, fails, old=True)


def agent(built):
    total = {"gen_ai.agent.name": "gardener", "gen_ai.usage.input_tokens": 999}
    return built.add("agent", {"gen_ai.operation.name": "invoke_agent"} | total)


CHAT = {
    "gen_ai.operation.name": "chat",
    "gen_ai.usage.input_tokens": 100,
    "gen_ai.usage.output_tokens": 10,
}


def strands(count, fails, gathered=False):
    built = Spans()
    root, said = agent(built), [{"text": dumps(RESULT)}]

    def use(id):
        return dumps([{"toolUse": {"toolUseId": id, "name": "find", "input": ARGUMENTS}}])

    def add(attributes, parent, given, reply):
        events = [(f"gen_ai.{role}.message", {"content": content}) for role, content in given]
        events.append(("gen_ai.choice", {"message": reply}))
        span = built.add("span", attributes, parent, [] if gathered else events)
        if gathered:
            given = [{"role": role, "content": {"content": content}} for role, content in given]
            replies = [{"role": "assistant", "content": {"message": reply}}]
            body = {"input": {"messages": given}, "output": {"messages": replies}}
            built.log(span, "", body, {"event.name": "strands.telemetry.tracer"})

    for earlier, asked in turns(count):
        cycle = built.add("cycle", {"gen_ai.operation.name": "execute_event_loop_cycle"}, root)
        given = [("user", dumps([{"text": QUESTION}]))]
        for id in earlier:
            result = {"toolResult": {"toolUseId": id, "status": "success", "content": said}}
            given += [("assistant", use(id)), ("tool", dumps([result]))]
        add(CHAT, cycle, given, use(asked) if asked else dumps([{"text": ANSWER}]))
        if asked:
            ran = {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": "find",
                "gen_ai.tool.call.id": asked,
                "gen_ai.tool.status": "error" if fails and not earlier else "success",
            }
            add(ran, cycle, [("tool", dumps(ARGUMENTS))], dumps(said))
    return [built.traces(), built.logs()]


def strands_in_logs(count, fails):
    return strands(count, fails, gathered=True)


def openai_chat(earlier, asked):
    """The history and the reply."""

    def asking(id):
        call = {"id": id, "function": {"name": "find", "arguments": dumps(ARGUMENTS)}}
        return {"role": "assistant", "tool_calls": [call]}

    given = [{"role": "user", "content": QUESTION}]
    for id in earlier:
        given += [asking(id), {"role": "tool", "tool_call_id": id, "content": dumps(RESULT)}]
    return given, asking(asked) if asked else {"role": "assistant", "content": ANSWER}


def log_records(count, fails, details=False):
    built = Spans()
    root = agent(built)
    for earlier, asked in turns(count):
        chat, (given, reply) = built.add("chat", CHAT, root), openai_chat(earlier, asked)
        if details:
            both = {"gen_ai.input.messages": given, "gen_ai.output.messages": [reply]}
            built.log(chat, "gen_ai.client.inference.operation.details", attributes=both)
        else:
            for message in given:
                built.log(chat, f"gen_ai.{message['role']}.message", message)
            built.log(chat, "gen_ai.choice", {"index": 0, "message": reply})
        if asked:
            error = ERROR if fails and not earlier else None
            built.add("find", tool("genai", "find", ARGUMENTS, dumps(RESULT)), root, error=error)
    return [built.logs(), {"resourceMetrics": [{"scopeMetrics": []}]}, built.traces()]


def log_details(count, fails):
    return log_records(count, fails, details=True)


def adk(count, fails):
    """Its tools run inside the span of the model that asked for them."""
    built = Spans()
    root = agent(built)

    def turn(role, **part):
        return {"role": role, "parts": [part]}

    asking = turn("model", function_call={"name": "find", "args": ARGUMENTS})
    told = turn("user", function_response={"name": "find", "response": RESULT})
    for earlier, asked in turns(count):
        given = [turn("user", text=QUESTION), *[asking, told] * len(earlier)]
        reply = {"content": asking if asked else turn("model", text=ANSWER)}
        bodies = {
            "gcp.vertex.agent.llm_request": dumps({"contents": given}),
            "gcp.vertex.agent.llm_response": dumps(reply),
            "gen_ai.request.model": "gemini",
            "gen_ai.usage.input_tokens": 100,
            "gen_ai.usage.output_tokens": 10,
        }
        chat = built.add("call_llm", bodies, root)
        if asked:
            ran = {
                "gen_ai.operation.name": "execute_tool",
                "gcp.vertex.agent.llm_request": "{}",
                "gcp.vertex.agent.tool_call_args": dumps(ARGUMENTS),
                "gcp.vertex.agent.tool_response": dumps(RESULT),
            }
            built.add(
                "execute_tool find", ran, chat, error=ERROR if fails and not earlier else None
            )
    return [built.traces()]


def clock():
    for tick in range(1000):
        yield datetime.fromtimestamp(1_780_000_000 + tick, timezone.utc).isoformat()


def langsmith_runs(count, fails):
    """As the API lists them: newest first, and with the tokens summed on the root."""
    runs, now = [], clock()

    def add(kind, name, inputs, outputs, **more):
        times = {key: next(now).removesuffix("+00:00") for key in ("start_time", "end_time")}
        ids = {"id": f"run-{len(runs)}", "trace_id": "run-0", "dotted_order": "20260528Zrun-0"}
        own = {"run_type": kind, "name": name, "inputs": inputs, "outputs": outputs}
        runs.append(ids | times | own | {"parent_run_id": "run-0" if runs else None} | more)

    add("chain", "gardener", {"input": QUESTION}, {"output": ANSWER}, prompt_tokens=999)
    for earlier, asked in turns(count):
        given, reply = openai_chat(earlier, asked)
        usage = {"prompt_tokens": 100, "completion_tokens": 10}
        add("prompt", "template", {}, {"output": given})
        add("llm", "chat", {"messages": given}, {"choices": [{"message": reply}], "usage": usage})
        if asked:
            message = {"type": "tool", "content": dumps(RESULT), "tool_call_id": asked}
            error = f"OSError('{ERROR}')Traceback (most recent call last):\n..."
            error = error if fails and not earlier else None
            add("tool", "find", {"input": repr(ARGUMENTS)}, {"output": message}, error=error)
    runs[0]["end_time"] = next(now)
    return runs[::-1]


def langsmith_operations(count, fails):
    ends = ("outputs", "end_time", "error")
    runs = langsmith_runs(count, fails)
    posts = [{key: value for key, value in run.items() if key not in ends} for run in runs]
    return posts + [{key: run.get(key) for key in ("id", "dotted_order", *ends)} for run in runs]


def langfuse(count, fails, old=False):
    observations, now = [], clock()

    def add(kind, name, input, output, **more):
        ids = {"id": f"o{len(observations)}", "traceId": "t1"}
        ids["parentObservationId"] = "o0" if observations else None
        # JSON inside a text, twice.
        content = {"input": dumps(dumps(input)), "output": dumps(output)}
        times = {"startTime": next(now), "endTime": next(now)}
        observations.append(ids | times | content | {"type": kind, "name": name} | more)

    add("SPAN" if old else "AGENT", "gardener", QUESTION, ANSWER)
    usage = {"input": 60, "input_cached_tokens": 40, "output": 10, "total": 110}
    usage = {"usage": {"input": 100, "output": 10}} if old else {"usageDetails": usage}
    offered = {"role": "tool", "content": {"type": "function", "function": {"name": "find"}}}
    for earlier, asked in turns(count):
        given, reply = openai_chat(earlier, asked)
        add("GENERATION", "chat", [*given, offered], reply, **usage)
        if asked:
            error = {"level": "ERROR", "statusMessage": ERROR} if fails and not earlier else {}
            add("SPAN" if old else "TOOL", "running tool: find", ARGUMENTS, RESULT, **error)
    observations[0]["endTime"] = next(now)
    trace = {"id": "t1", "name": "gardener", "observations": observations[::-1]}
    return [trace if old else {"trace": trace, "observations": observations[::-1]}]


def langfuse_api(count, fails):
    return langfuse(count, fails, old=True)


PRODUCERS = [
    vercel,
    vercel_4,
    strands,
    strands_in_logs,
    log_records,
    log_details,
    adk,
    langsmith_runs,
    langsmith_operations,
    langfuse,
    langfuse_api,
]


def scan(*lines):
    Path("export.jsonl").write_text("".join(dumps(line) + "\n" for line in lines))
    done = cli("scan", "--json", "export.jsonl")
    assert done.returncode in (0, 1), done.stderr
    [summary] = map(json.loads, done.stdout.splitlines())
    [run] = cli_json("show", summary["id"])
    return run


def calls(run):
    return [call for step in run["steps"] for call in step["calls"]]


def alarms(run):
    return [found["kind"] for found in run["detections"] if found["severity"] != "info"]


def assert_healthy(run):
    assert (run["status"], run["output"], alarms(run)) == ("completed", ANSWER, [])
    assert not run.get("unread")
    assert [each["role"] for each in run["messages"]] == ["user", "assistant", "tool", "assistant"]
    asked, found, _ = calls(run)
    assert (found["name"], found["arguments"], found["result"]) == ("find", ARGUMENTS, RESULT)
    assert found["asked_by"] == asked["reply"] == 1
    counts = [run["usage"][key] for key in ("input_tokens", "output_tokens", "tool_calls")]
    assert counts == [200, 20, 1]


@pytest.mark.parametrize("producer", PRODUCERS)
def test_a_healthy_run_is_read_whole(producer):
    run = scan(*producer(1, False))
    assert_healthy(run)
    assert run["graph"] == "gardener"


@pytest.mark.parametrize("producer", PRODUCERS)
def test_a_loop_is_found(producer):
    run = scan(*producer(6, False))
    assert (alarms(run), run["usage"]["tool_calls"]) == (["repeated_call"], 6)


@pytest.mark.parametrize("producer", PRODUCERS)
def test_a_failed_call_that_is_put_right_is_counted_and_quiet(producer):
    run = scan(*producer(2, True))
    assert (run["usage"]["failed_tool_calls"], run["usage"]["tool_calls"]) == (1, 2)
    assert (run["status"], alarms(run)) == ("completed", [])


def test_events_without_their_content_raise_no_alarm():
    built = Spans()
    root = agent(built)
    for earlier, asked in turns(6):
        chat = built.add("chat", CHAT, root)
        built.log(chat, "gen_ai.user.message")
        for id in earlier:
            outline = {"tool_calls": [{"id": id, "function": {"name": "find"}}]}
            built.log(chat, "gen_ai.assistant.message", outline)
            built.log(chat, "gen_ai.tool.message", {"id": id})
        outline = {"tool_calls": [{"id": asked, "function": {"name": "find"}}]} if asked else {}
        built.log(chat, "gen_ai.choice", {"message": {"role": "assistant"} | outline})
    run = scan(built.traces(), built.logs())
    assert (alarms(run), run["unread"]) == ([], ["7 calls whose spans have no reply or result"])


def test_a_call_that_two_instrumentations_saw_counts_once_and_keeps_its_content():
    built = Spans()
    outer = built.add("chat", model("genai", ANSWER, None), agent(built))
    built.add("chat", CHAT, outer)
    run = scan(built.traces())
    assert (run["output"], run["usage"]["input_tokens"]) == (ANSWER, 100)


def test_a_tool_that_its_client_also_traces_counts_once_and_keeps_its_result():
    built = Spans()
    outer = built.add("find", tool("genai", "find", ARGUMENTS, "Aisle 4."), agent(built))
    built.add("tools/call find", {"gen_ai.tool.name": "find"}, outer)
    [call] = calls(scan(built.traces()))
    assert (call["arguments"], call["result"]) == (ARGUMENTS, "Aisle 4.")


def test_a_model_call_that_is_tried_again_is_quiet():
    built = Spans()
    root = agent(built)
    built.add("chat", {"gen_ai.operation.name": "chat"}, root, error="the connection was reset")
    built.add("chat", model("genai", ANSWER, None), root)
    run = scan(built.traces())
    assert (run["status"], alarms(run)) == ("completed", [])


def test_langsmith_runs_follow_their_dotted_order():
    runs = langsmith_runs(1, False)
    for position, run in enumerate(reversed(runs)):
        run["dotted_order"] += f".20260528T2026{position:02}000000Z{run['id']}"
        if run["run_type"] == "tool":
            run["start_time"] = run["end_time"] = "2026-05-29T00:00:00"
    assert_healthy(scan(*runs))


def test_a_sub_agent_keeps_its_name_its_parent_and_its_tokens():
    built = Spans()
    asking = built.add("chat", model("genai", None, "ask"), agent(built))
    ask = built.add("ask", tool("genai", "ask", {}, ANSWER) | {"gen_ai.tool.call.id": "c"}, asking)
    inner = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "botanist"}
    built.add("chat", model("genai", ANSWER, None), built.add("agent", inner, ask))
    run = scan(built.traces())
    assert [(call["kind"], call["agent"], call["parent"]) for call in calls(run)] == [
        ("model", "gardener", None),
        ("model", "botanist", "c"),
        ("tool", "gardener", None),
    ]
    assert run["usage"]["input_tokens"] == 200


@pytest.mark.parametrize(("total", "input_tokens"), [(110, 100), (180, 170)])
def test_cached_tokens_are_added_only_where_the_total_shows_them_missing(total, input_tokens):
    built = Spans()
    cached = {"cache_read_input_tokens": 50, "cache_write_input_tokens": 20, "total_tokens": total}
    built.add("chat", CHAT | {f"gen_ai.usage.{key}": count for key, count in cached.items()})
    usage = scan(built.traces())["usage"]
    assert (usage["input_tokens"], usage["cached_tokens"]) == (input_tokens, 50)


def test_the_items_of_one_response_are_one_turn():
    built, usage = Spans(), {"input_tokens": 100, "output_tokens": 10}
    root, asked = agent(built), [{"role": "user", "content": QUESTION}]
    call = {"type": "function_call", "call_id": "c", "name": "find", "arguments": dumps(ARGUMENTS)}
    items = [{"role": "assistant", "content": "I will look."}, call]
    result = {"type": "function_call_output", "call_id": "c", "output": dumps(RESULT)}
    answer = [{"role": "assistant", "content": ANSWER}]
    for given, said in [(asked, items), ([*asked, *items, result], answer)]:
        bodies = {
            "langfuse.observation.type": "generation",
            "langfuse.observation.input": dumps({"input": given}),
            "langfuse.observation.output": dumps({"output": said, "usage": usage}),
        }
        built.add("response", bodies, root)
    assert_healthy(scan(built.traces()))


def test_spans_and_log_records_in_protobuf_files():
    built = Spans()
    built.log(built.add("chat", CHAT), "gen_ai.choice", {"message": {"content": ANSWER}})
    logs = ParseDict(built.logs(), ExportLogsServiceRequest())
    [record] = logs.resource_logs[0].scope_logs[0].log_records
    record.trace_id, record.span_id = bytes.fromhex(built.id), (1).to_bytes(8, "big")
    Path("logs.pb").write_bytes(logs.SerializeToString())
    Path("spans.pb").write_bytes(protobuf(built.traces()))
    cli_json("scan", "logs.pb", "spans.pb")
    assert cli_json("show", built.id)[0]["output"] == ANSWER


def test_ids_in_base64():
    document = crashed()
    trace_id = spans_of(document)[0]["traceId"]
    for span in spans_of(document):
        for key in ("traceId", "spanId", "parentSpanId"):
            span[key] = base64.b64encode(bytes.fromhex(span[key])).decode()
    run = scan(document)
    assert (run["id"], run["forensics"]["root_cause"]["source_id"]) == (trace_id, f"{3:016x}")


def test_a_langsmith_stream_that_stops_early_is_not_a_finished_run():
    *operations, _ = langsmith_operations(1, False)
    assert scan(*operations)["metadata"]["partial"]


LANGCHAIN_AGENT = f"""
import json
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

class Model(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self

def find(plant: str) -> str:
    "Finds a plant."
    return json.dumps({RESULT})

usage = dict(input_tokens=100, output_tokens=10, total_tokens=110)
call = dict(id="c", name="find", args={ARGUMENTS})
asking = AIMessage("", tool_calls=[call], usage_metadata=usage)
model = Model(messages=iter([asking, AIMessage({ANSWER!r}, usage_metadata=usage)]))
agent, question = create_agent(model, [find]), dict(messages=[("user", {QUESTION!r})])
"""


def test_runs_as_langchain_itself_nests_them():
    program = """
from langchain_core.load import dumpd
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler

def exported(run):
    fields = "id trace_id name run_type start_time end_time inputs outputs extra error".split()
    inner = [exported(child) for child in run.child_runs]
    return {key: getattr(run, key) for key in fields} | {"child_runs": inner}

collector = RunCollectorCallbackHandler(_schema_format="original+chat")
agent.invoke(question, {"callbacks": [collector]})
plain = lambda value: dumpd(value) if hasattr(value, "to_json") else str(value)
print(json.dumps(exported(collector.traced_runs[0]), default=plain))
"""
    assert_healthy(scan(json.loads(output(sys.executable, "-c", LANGCHAIN_AGENT + program))))


def test_the_real_langsmith_exporter(full):
    program = """
from langchain_core.tracers.langchain import wait_for_all_tracers
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.grpc.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

provider = TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter()))
trace.set_tracer_provider(provider)
agent.invoke(question)
wait_for_all_tracers()
"""
    hub = full.serve()
    flags = {f"LANGSMITH_{name}": "true" for name in ("TRACING", "OTEL_ENABLED", "OTEL_ONLY")}
    places = {"LANGSMITH_ENDPOINT": hub.url, "OTEL_EXPORTER_OTLP_ENDPOINT": hub.url}
    output(sys.executable, "-c", LANGCHAIN_AGENT + program, env=os.environ | flags | places)
    until(lambda: [run for run in full.json("runs") if run["usage"]["input_tokens"] == 200])
    assert_healthy(*full.json("show", "last"))
