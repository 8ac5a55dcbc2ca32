"""What watching adds to a model call in Python, and what the relay adds to the first byte.

The model is a loopback server in another process, which answers at once. Watched and plain calls
take turns, and each figure is the difference of their medians.
"""

from __future__ import annotations

import http.client
import json
import multiprocessing
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

CALLS = 1000
EVENT = {"choices": [{"index": 0, "delta": {"content": "word "}, "finish_reason": "stop"}]}
WHOLE = {"choices": [{"message": {"role": "assistant", "content": "word " * 100}}]}


class Model(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers["content-length"]))
        is_stream = b'"stream"' in sent
        pieces = [f"data: {json.dumps(EVENT)}\n\n"] * 20 if is_stream else [json.dumps(WHOLE)]
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if is_stream else "application/json")
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for piece in [*pieces, ""]:
            self.wfile.write(f"{len(piece):x}\r\n{piece}\r\n".encode())

    def log_message(self, *_: object) -> None:
        pass


def serve(listener: socket.socket) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Model, bind_and_activate=False)
    server.socket = listener
    server.serve_forever()


def body(kilobytes: int, is_stream: bool) -> dict[str, object]:
    messages = [{"role": "user", "content": "word " * 200}] * kilobytes
    return {"model": "small", "messages": messages, **({"stream": True} if is_stream else {})}


def compare(label: str, plain: Callable[[], float], watched: Callable[[], float]) -> None:
    pairs = [(plain(), watched()) for _ in range(CALLS)]
    before, after = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    print(f"{label:<34} plain {before:.3f} ms, added {after - before:.3f} ms")


def capture_worker() -> None:
    """Makes one call with OpenAI's client for each line of input, and prints its time."""
    import openai

    client = openai.OpenAI(api_key="none")
    for line in sys.stdin:
        request = json.loads(line)
        started = time.perf_counter()
        reply = client.post(
            "/chat/completions",
            cast_to=object,
            body=request,
            stream="stream" in request,
            stream_cls=openai.Stream[object],
        )
        list(reply)  # type: ignore[call-overload]
        print(time.perf_counter() - started, flush=True)


def start(*command: str) -> subprocess.Popen[str]:
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)


def asking(worker: subprocess.Popen[str], request: dict[str, object]) -> Callable[[], float]:
    def ask() -> float:
        assert worker.stdin and worker.stdout
        print(json.dumps(request), file=worker.stdin, flush=True)
        return float(worker.stdout.readline())

    return ask


def first_byte(url: str, request: dict[str, object]) -> Callable[[], float]:
    connection, sent = (
        http.client.HTTPConnection(urlsplit(url).netloc),
        json.dumps(request).encode(),
    )

    def ask() -> float:
        started = time.perf_counter()
        connection.request("POST", "/v1/chat/completions", sent)
        response = connection.getresponse()
        response.read(1)
        took = time.perf_counter() - started
        response.read()
        return took

    return ask


def main() -> None:
    listener, script = socket.create_server(("127.0.0.1", 0)), os.path.abspath(__file__)
    multiprocessing.Process(target=serve, args=[listener], daemon=True).start()
    os.environ["OPENAI_BASE_URL"] = url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    run = sys.executable, "-m", "argus", "run"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for kilobytes, is_stream in [(1, False), (100, False), (1, True)]:
            request = body(kilobytes, is_stream)
            label = f"capture, {kilobytes} kB{', 20 events' if is_stream else ''}"
            with (
                start(sys.executable, script, "work") as plain,
                start(*run, script, "work") as watched,
            ):
                compare(label, asking(plain, request), asking(watched, request))
        for kilobytes in (1, 100):
            with start(*run, "--", "sh", "-c", "echo $OPENAI_BASE_URL; read _") as program:
                assert program.stdout
                request, relay = body(kilobytes, True), program.stdout.readline().strip()
                compare(
                    f"relay's first byte, {kilobytes} kB",
                    first_byte(url, request),
                    first_byte(relay, request),
                )


if __name__ == "__main__":
    capture_worker() if sys.argv[1:] == ["work"] else main()
