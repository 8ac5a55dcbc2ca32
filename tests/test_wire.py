"""Unchanged programs, watched at the model's wire."""

import json
import threading
from pathlib import Path

import pytest

import argus
from model_apis import playing, server_sent
from stories import DONE, STORIES
from support import ROOT, alarms, cli, cli_json, program, python, stored_bytes, watched

FIND = ("find_berth", {"boat": "Petrel"})
BOOK = ("book_berth", {"berth_id": "BR-20417"})
FREE = "Berth BR-20417 is free."


def line_of(text, file="marina.py"):
    lines = Path(file).read_text().splitlines()
    return f"{Path(file).resolve()}:{next(n for n, line in enumerate(lines, 1) if text in line)}"


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_the_stories_are_judged_alike_on_the_wire(model, story):
    model(playing(*[(name, arguments) for name, arguments, _ in story.calls], story.answer))
    body = f"""
        from marina import converse
        results = iter({[result for *_, result in story.calls]})
        names = {[name for name, *_ in story.calls]}
        converse({story.request!r}, dict.fromkeys(names, lambda **_: next(results)))
    """
    _, [run] = watched(program(body))
    found = [(one["kind"], one["tool"]) for one in run["detections"] if one["severity"] != "info"]
    assert found == ([story.alarm] if story.alarm else [])


def test_the_model_gets_the_same_requests_beside_opentelemetry(model):
    name = program("""
        from opentelemetry import trace
        from opentelemetry.instrumentation.httpx import HTTPXClientInstrumentor
        from opentelemetry.sdk.trace import TracerProvider, export
        provider, spans = TracerProvider(), []
        class Exporter(export.SpanExporter):
            export = spans.extend
        provider.add_span_processor(export.SimpleSpanProcessor(Exporter()))
        HTTPXClientInstrumentor().instrument(tracer_provider=provider)
        from marina import converse
        print(converse(), len(spans))
    """)
    server = model(playing(FIND, FREE, FIND, FREE))
    plain, (result, [run]) = python(name), watched(name)
    assert plain.stdout == result.stdout == f"{FREE} 2\n"
    sent = [(one.headers.keys(), one.body.replace(b"call_3", b"call_1")) for one in server.requests]
    assert (sent[:2], run["usage"]["model_calls"]) == (sent[2:], 2)


def test_a_crash_names_the_tool_and_the_line(model):
    model(playing(("book_berth", {"berth_id": "BR-0"})))
    name = program("import sys, marina; sys.excepthook = print; marina.converse('Book BR-0.')")
    result, [run] = watched(name)
    cause = run["forensics"]["root_cause"]
    assert (result.returncode, run["status"], cause["tool"]) == (1, "failed", "book_berth")
    assert (
        f"LookupError: no such pontoon (at {Path(line_of('raise')).name})" in cause["explanation"]
    )
    [call] = cli_json("show")[0]["steps"][-1]["calls"]
    assert call["duration_ms"] is None


def test_a_crash_in_a_thread_and_in_a_tool_of_another_name(model):
    model(playing(("reserve", {"berth_id": "BR-0"})))
    _, [run] = watched(
        program("""
        import threading, marina
        tools = {"reserve": marina.book_berth}
        threading.Thread(target=marina.converse, args=["Book BR-0.", tools]).start()
    """)
    )
    assert (alarms(run), run["forensics"]["root_cause"]["tool"]) == (["crash"], "reserve")


def test_an_sdks_own_retries_are_no_loop_and_its_last_failure_is_the_crash(model):
    name = program((ROOT / "tests/agents/clients.py").read_text())
    model(playing(429, 500, FIND, 429, 429, FREE))
    result, [run] = watched(name, "openai_chat")
    assert (result.returncode, alarms(run), run["usage"]["tool_calls"]) == (0, [], 1)
    model(playing(FIND, 500))
    _, [_, run] = watched(name, "openai_chat")
    assert "`assistant` raised InternalServerError" in run["forensics"]["root_cause"]["explanation"]


def chunk(text):
    return server_sent({"choices": [{"delta": {"content": text}}]})


STREAMERS = {
    "httpx": """
        import httpx
        with httpx.stream("POST", URL, json=BODY) as response:
            first = next(response.iter_lines())
    """,
    "requests": """
        import requests
        with requests.post(URL, json=BODY, stream=True) as response:
            first = next(response.iter_lines(None)).decode()
    """,
    "aiohttp": """
        import aiohttp, asyncio
        async def read():
            async with aiohttp.ClientSession() as session, session.post(URL, json=BODY) as response:
                return (await response.content.readline()).decode()
        first = asyncio.run(read())
    """,
}
HEAD = """
        import marina
        URL = f"{marina.URL}/v1/chat/completions"
        BODY = {"model": "small", "messages": [{"role": "user", "content": "Tell me of the sea."}]}
"""


@pytest.mark.parametrize("client", STREAMERS)
def test_a_stream_is_not_held_back_and_may_be_closed_early(model, client):
    is_over = threading.Event()

    def slowly():
        yield chunk("The sea is wide, and it is deep, and it is one of the")
        is_over.wait(100)

    model(lambda _: (200, {}, slowly()))
    result, [run] = watched(program(f"{HEAD}{STREAMERS[client]}\n        print(first)"))
    is_over.set()
    assert (result.returncode, "The sea is wide" in result.stdout) == (0, True), result.stderr
    assert (run["status"], alarms(run), len(run["unread"])) == ("cancelled", [], 1)


def breaking():
    yield chunk("The sea")
    raise ConnectionResetError


@pytest.mark.parametrize(
    ("path", "body", "reply", "unread"),
    [
        ("/v1/chat/completions", "json=BODY", b"<html>", "response that could not be parsed"),
        ("/v1/chat/completions", "json=BODY", {"odd": 1}, "response that could not be parsed"),
        ("/v1/chat/completions", "json=BODY", breaking, "RemoteProtocolError broke off"),
        ("/v1/chat/completions", "content=b'{no'", b"{}", "that could not be parsed"),
        ("/v9/muse", "json={'model': 'm', 'prompt': 'Hi'}", b"{}", "API that Argus does not know"),
    ],
)
def test_what_cannot_be_read_passes_through_and_is_noted(model, path, body, reply, unread):
    model(lambda _: (200, {}, reply() if callable(reply) else reply))
    name = program(f"""{HEAD}
        import httpx
        try:
            print(httpx.post(marina.URL + {path!r}, {body}).content)
        except httpx.HTTPError as error:
            print(repr(error))
    """)
    result, [run] = watched(name)
    assert (result.returncode, result.stdout, alarms(run)) == (0, python(name).stdout, [])
    assert unread in run["unread"][0] and "could not be read" in result.stderr


def test_every_client_that_is_hooked_wakes_argus_up():
    startup = (ROOT / "argus-cli/src/launch/sitecustomize.py").read_text()
    assert [name for name in argus._http._HOOKS if f'"{name}"' not in startup] == []


def test_other_requests_are_no_runs(model):
    model(lambda _: {})
    result, runs = watched(
        program("""
        import httpx, marina
        httpx.post(f"{marina.URL}/v1/embeddings", json={"model": "small", "input": "sea"})
        httpx.post(f"{marina.URL}/cars", json={"model": "Anglia"})
        httpx.post(f"{marina.URL}/surveys/7/responses", json={"score": 9})
    """)
    )
    assert (runs, "nothing was recorded" in result.stderr, "httpx" in result.stderr) == (
        [],
        True,
        True,
    )


@pytest.mark.parametrize("ids", ["own", "shared"])
def test_two_hundred_conversations_with_one_opening_stay_apart(model, ids):
    def turn(sent):
        results = [one["content"] for one in sent["messages"] if one["role"] == "tool"]
        return (
            ("find_berth", {"boat": f"no. {len(results)}"})
            if len(results) < 2
            else f"It is {results[0]}."
        )

    shared = playing(turn)
    model(shared if ids == "own" else lambda request: playing(turn)(request))
    _, runs = watched(
        program("""
        import asyncio, httpx, marina
        async def talk(client, number):
            messages, answer = [{"role": "user", "content": "Which berth is free?"}], None
            tools = {"find_berth": lambda boat: f"berth {number}"}
            while not answer:
                body = marina.request(messages, tools)
                response = await client.post(f"{marina.URL}/v1/chat/completions", json=body)
                answer = marina.take(response.json(), messages, tools)
        async def main():
            async with httpx.AsyncClient(timeout=60) as client:
                await asyncio.gather(*(talk(client, number) for number in range(200)))
        asyncio.run(main())
    """)
    )
    counts = {
        (run["usage"]["model_calls"], run["usage"]["tool_calls"], *alarms(run)) for run in runs
    }
    assert (len(runs), counts) == (200, {(3, 2)})
    steps = cli_json("show", runs[77]["id"])[0]["steps"]
    first, second, answer = (steps[at]["calls"][0]["result"] for at in (1, 3, 4))
    assert (second, answer) == (first, f"It is {first}.")


def test_a_sub_agent_is_part_of_its_callers_run(model):
    model(playing(("ask_clerk", {"task": "Book BR-20417."}), BOOK, DONE, DONE, FIND, FREE))
    _, [outer, later] = watched(
        program("""
        from marina import converse
        converse("Have BR-20417 booked.", {"ask_clerk": lambda task: converse(task)})
        converse("Is there a berth?")
    """)
    )
    assert (outer["usage"]["model_calls"], later["usage"]["model_calls"]) == (4, 2)
    assert outer["forensics"]["root_cause"]["tool"] == "book_berth"


def test_a_call_in_a_graph_is_counted_once_whichever_client_makes_it(model):
    model(playing(FREE))
    _, [run] = watched(
        program("""
        import openai
        from langchain_openai import ChatOpenAI
        from langgraph.graph import START, StateGraph
        def by_langchain(state):
            return {"one": ChatOpenAI(model="small").invoke("Any berth?").text}
        def by_sdk(state):
            reply = openai.OpenAI().responses.create(model="small", input="Sure?")
            return {"two": reply.output_text}
        graph = StateGraph(dict).add_sequence([by_langchain, by_sdk])
        graph.add_edge(START, "by_langchain").compile().invoke({})
    """)
    )
    calls = [len(step["calls"]) for step in cli_json("show")[0]["steps"]]
    assert (calls, run["usage"]["input_tokens"]) == ([1, 1], 200)


def test_no_secret_of_a_header_a_query_or_a_variable_is_stored(model):
    secrets = ["header-only-2718281828", "query-only-1618033988", "local-key-3141592653"]
    model(lambda _: (401, {}, {"error": {"message": f"None of {' or '.join(secrets)} will do"}}))
    result, _ = watched(
        program(f"""{HEAD}
        import httpx
        httpx.post(URL + "?key={secrets[1]}", json=BODY, headers={{"api-key": "{secrets[0]}"}})
    """)
    )
    seen = stored_bytes().decode(errors="replace") + result.stderr
    assert ("will do" in seen, [one for one in secrets if one in seen]) == (True, [])


def test_content_can_be_kept_out_of_the_store(model):
    model(playing(FIND, BOOK, DONE))
    Path("argus.yaml").write_text("record_content: false")
    _, [run] = watched(program("import os; os.chdir('/'); import marina; marina.converse()"))
    assert alarms(run) == ["tool_failure"] and b"berth for the Petrel" not in stored_bytes()


def test_pytest_fails_only_the_test_whose_agent_failed(model):
    model(playing(FIND, FREE, FIND, BOOK, DONE, FIND, FREE))
    tests = "".join(f"def test_{name}(): marina.converse()\n" for name in "abc")
    result = python("-m", "pytest", "--argus", program(f"import marina\n{tests}", "test_it.py"))
    assert "1 failed, 2 passed" in result.stdout and "FAILED test_it.py::test_b" in result.stdout
    assert (
        json.loads(cli("--json", "runs").stdout)["forensics"]["root_cause"]["tool"] == "book_berth"
    )


def test_a_call_that_is_never_answered_takes_in_no_later_conversation(model):
    model(playing(("route", {"to": "desk"}), FREE))
    _, runs = watched(
        program("""
        import marina
        marina.post(marina.request([{"role": "user", "content": "Hello"}], ["route"]))
        for boat in ("Petrel", "Skua"):
            marina.converse(f"Any berth for the {boat}?")
    """)
    )
    assert [run["usage"]["model_calls"] for run in runs] == [1, 1, 1]


def test_a_crash_is_not_put_down_to_an_earlier_failure(model):
    model(playing(400, FREE))
    _, runs = watched(
        program("""
        import contextlib, marina
        with contextlib.suppress(KeyError):
            marina.converse("One?")
        int(marina.converse("Two?"))
    """)
    )
    first, second = (run["forensics"]["root_cause"]["explanation"] for run in runs)
    assert "raised HTTP 400" in first and second.startswith("The program raised ValueError")


def test_the_same_structured_answer_to_new_questions_is_no_loop(model):
    model(playing(("final_result", {"response": 7})))
    _, [run] = watched(
        program("""
        from pydantic_ai import Agent
        agent, history = Agent("openai-chat:small", output_type=int), []
        for boat in ("Petrel", "Skua", "Tern", "Auk", "Shag"):
            history = agent.run_sync(f"Where is the {boat}?", message_history=history)
            history = history.all_messages()
    """)
    )
    assert (run["usage"]["model_calls"], alarms(run)) == (5, [])


def test_a_key_that_comes_late_in_a_run_is_redacted_too(model):
    reply = playing(FIND)
    refusal = 401, {}, {"error": {"message": "spare-1414213562373 has lapsed"}}
    model(lambda request: refusal if "api-key" in request.headers else reply(request))
    watched(
        program("""
        import httpx, marina
        def send(body):
            headers = {"api-key": "spare-1414213562373"} if len(body["messages"]) > 50 else {}
            return httpx.post(f"{marina.URL}/chat/completions", json=body, headers=headers).json()
        marina.converse(send=send)
    """)
    )
    assert b"spare-14" not in stored_bytes()


def test_a_response_that_is_dropped_is_freed_at_once(model):
    model(lambda _: (200, {}, iter([chunk("The sea")] * 99)))
    result, _ = watched(
        program(f"""{HEAD}
        import gc, requests, weakref
        gc.disable()
        print(weakref.ref(requests.post(URL, json=BODY, stream=True).raw)())
    """)
    )
    assert result.stdout == python("agent.py").stdout
