"""`record_http`, through real clients and a real socket."""

import asyncio
import gzip
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import requests

import argus
from support import chain, stored_bytes, traced

TEXT = "Übersicht " * 50


def with_httpx(url):
    return httpx.get(url).content


def with_httpx_stream(url):
    with httpx.stream("GET", url) as response:
        return b"".join(response.iter_bytes())


def with_httpx_async(url):
    async def get():
        async with httpx.AsyncClient() as client, client.stream("GET", url) as response:
            return b"".join([chunk async for chunk in response.aiter_bytes()])

    return asyncio.run(get())


def with_requests(url):
    return requests.get(url).content


def with_requests_raw(url):
    response = requests.get(url, stream=True)
    raw = response.raw.read()
    return gzip.decompress(raw) if "content-encoding" in response.headers else raw


CLIENTS = [with_httpx, with_httpx_stream, with_httpx_async, with_requests, with_requests_raw]
ZIPPED = gzip.compress(TEXT.encode())
REPLIES = {
    "plain": (TEXT.encode(), lambda: (200, {}, TEXT.encode())),
    "binary": (bytes(range(256)), lambda: (200, {}, bytes(range(256)))),
    "gzip": (TEXT.encode(), lambda: (200, {"content-encoding": "gzip"}, ZIPPED)),
    "chunks": (
        TEXT.encode(),
        lambda: (200, {"content-encoding": "gzip"}, iter([ZIPPED[:9], ZIPPED[9:]])),
    ),
}


@pytest.mark.parametrize("get", CLIENTS)
@pytest.mark.parametrize("reply", REPLIES)
def test_the_same_bytes_arrive_live_and_in_replay(serve, get, reply):
    expected, respond = REPLIES[reply]
    server = serve(lambda r: respond() if r.path == "/to" else (302, {"location": "/to"}, b""))
    received = []

    def fetch(state):
        received.append(get(f"{server.url}/to"))

    trace = traced(chain(fetch), record_http=True)
    server.stop()
    assert [(made["url"], made["status"]) for made in trace.steps[0].http] == [
        (f"{server.url}/to", 200)
    ]
    assert argus.replay(trace.id, chain(fetch)).replay.verdict == "still passing"
    assert received == [expected, expected]


@pytest.mark.parametrize("library", ["httpx", "requests"])
def test_a_stream_is_not_read_ahead(serve, library):
    first_arrived = threading.Event()

    def chunks():
        yield b"one\n"
        yield b"two\n" if first_arrived.wait(20) else b"late\n"

    server = serve(lambda _: (200, {}, chunks()))

    def fetch(state):
        with httpx.Client(timeout=30) as client:
            if library == "httpx":
                parts = client.send(
                    client.build_request("GET", server.url), stream=True
                ).iter_bytes()
            else:
                parts = requests.get(server.url, stream=True).iter_content(None)
            return {"answer": b"".join(first_arrived.set() or part for part in parts).decode()}

    step = traced(chain(fetch), record_http=True).steps[0]
    assert step.update["answer"] == step.http[0]["body"] == "one\ntwo\n"


def test_watchers_and_unwatched_threads_keep_apart(serve):
    together = threading.Barrier(4, timeout=20)
    server = serve(lambda request: (together.wait(), {"path": request.path})[1])

    def fetch(state):
        return {"data": httpx.get(f"{server.url}/{state['question']}", timeout=30).json()}

    def run(name):
        if name == "bare":
            return fetch({"question": name})["data"]
        trace = traced(chain(fetch), {"question": name}, record_http=name != "off")
        return [json.loads(made["body"]) for made in trace.steps[0].http]

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(run, ["a", "b", "off", "bare"]))
    assert found == [[{"path": "/a"}], [{"path": "/b"}], [], {"path": "/bare"}]


@pytest.mark.parametrize("library", [httpx, requests])
def test_credentials_are_redacted_and_replay_still_matches(serve, library):
    secrets = [f"s3cr3t/{n}+value-of-some-length" for n in range(7)]
    reply = {
        "token": secrets[4],
        "echo": secrets[0],
        "pin": 48151623,
        "next_page_token": "page-two-of-nine",
    }
    server = serve(lambda _: (200, {"set-cookie": f"sid={secrets[5]}"}, reply))

    def log_in(state):
        headers = {"x-api-key": secrets[0], "authorization": f"Token {secrets[1]}"}
        sent = {"headers": headers, "params": {"sig": secrets[2], "q": "tea"}}
        got = library.post(server.url, json={"user": {"secret": secrets[3]}}, **sent).json()
        library.post(server.url, data={"client_secret": secrets[6], "grant": got["token"]})
        return {"answer": got["next_page_token"]}

    trace = traced(chain(log_in), record_http=True, redact_keys=["pin"])
    server.stop()
    assert argus.replay(trace.id, chain(log_in)).steps[0].update == {"answer": "page-two-of-nine"}
    assert b"q=tea" in stored_bytes()
    assert b"s3cr3t" not in stored_bytes()
    assert b"48151623" not in stored_bytes()


@pytest.mark.parametrize(
    ("library", "error"), [(httpx, httpx.ConnectError), (requests, requests.ConnectionError)]
)
def test_a_failed_connection_fails_again(serve, library, error):
    server = serve(None)
    server.stop()

    def fetch(state):
        with pytest.raises(error):
            library.get(server.url)

    trace = traced(chain(fetch), record_http=True)
    assert argus.replay(trace, chain(fetch)).status == "completed"


def test_a_new_request_is_an_error_even_if_the_node_swallows_it(serve):
    server = serve(lambda request: {"path": request.path})

    def asking(path):
        def fetch(state):
            try:
                return {"data": httpx.get(server.url + path).json()}
            except Exception:
                return {"data": "nothing"}

        return chain(fetch)

    trace = traced(asking("/a?x=1"), record_http=True)
    with pytest.raises(
        argus.ReplayError, match=r"`fetch` tried to send GET .*/a, but its query or body differs"
    ):
        argus.replay(trace, asking("/a?x=2"))
    assert len(server.requests) == 1
    assert argus.replay(trace, asking("/b"), live=True).steps[0].update == {"data": {"path": "/b"}}
