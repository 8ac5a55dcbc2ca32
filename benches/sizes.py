"""How CPU time and peak memory grow when one input is ten times its usual size.

Usage: python benches/sizes.py [ARGUS] [FULL_ARGUS]. Both default to `argus` from PATH. The second
must have the `k8s` commands. The figures for `run` and `replay` include the watched program, which
sends its whole history with each call, so a row shows that program unwatched.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

AGENT = """
import json, os, random, sys, requests

def read_page(page):
    return random.Random(page).randbytes(500).hex(" ", 4) if page else "Error: the shelf is locked"

url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
messages = [{"role": "user", "content": sys.argv[1]}]
while True:
    reply = requests.post(url, json={"model": "small", "messages": messages}).json()
    messages.append(reply["choices"][0]["message"])
    if not (calls := messages[-1].get("tool_calls")):
        break
    result = read_page(**json.loads(calls[0]["function"]["arguments"]))
    messages.append({"role": "tool", "tool_call_id": calls[0]["id"], "content": result})
"""


class Model(BaseHTTPRequestHandler):
    """The first message is a number of calls. It asks for pages down to page 0, which fails."""

    def do_POST(self) -> None:
        messages = json.loads(self.rfile.read(int(self.headers["content-length"])))["messages"]
        page = int(messages[0]["content"]) - len(messages) // 2 - 2
        function = {"name": "read_page", "arguments": json.dumps({"page": page})}
        call = {"id": f"call_{page}", "type": "function", "function": function}
        said = {"tool_calls": [call]} if page >= 0 else {"content": "I have read every page."}
        reply = {"choices": [{"message": {"role": "assistant", **said}}]}
        self.send_response(200)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_: object) -> None:
        pass


def text(seed: int) -> str:
    return random.Random(seed).randbytes(500).hex(" ", 4)


def log(calls: int) -> Iterator[object]:
    def line(id: str, role: str, content: object) -> object:
        message = {"id": id, "role": role, "content": content}
        return {"type": role, "sessionId": "s1", "uuid": id, "message": message}

    yield line("task", "user", "Find why the build fails.")
    for n in range(calls):
        call = {"type": "tool_use", "id": f"c{n}", "name": "Bash", "input": {"command": f"cat {n}"}}
        result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": text(n)}
        yield line(f"call{n}", "assistant", [call])
        yield line(f"result{n}", "user", [result | {"is_error": n % 20 == 9}])
    yield line("answer", "assistant", "A header is missing.")


def spans(count: int) -> Iterator[object]:
    for n in range(1, count + 1):
        reply = [{"role": "assistant", "parts": [{"type": "tool_call", "name": "read_page"}]}]
        chat = {"operation.name": "chat", "output.messages": json.dumps(reply)}
        tool = {"operation.name": "execute_tool", "tool.name": "read_page"}
        tool |= {"tool.call.arguments": json.dumps({"page": n}), "tool.call.result": text(n)}
        fields = {"operation.name": "invoke_agent"} if n == 1 else tool if n % 2 else chat
        pairs = [{"key": f"gen_ai.{k}", "value": {"stringValue": v}} for k, v in fields.items()]
        ids = {"traceId": "ab" * 16, "spanId": f"{n:016x}", "parentSpanId": f"{1:016x}" * (n > 1)}
        start, end = (f"{1_780_000_000 + at}000000000" for at in (n, (n if n > 1 else count) + 1))
        times = {"startTimeUnixNano": start, "endTimeUnixNano": end}
        yield {"name": "span", "attributes": pairs, **ids, **times}


def pods(count: int) -> Iterator[object]:
    for n in range(count):
        is_ready = n % 10 > 0
        state = {"running": {}} if is_ready else {"waiting": {"reason": "ImagePullBackOff"}}
        container = {"name": "main", "image": f"shop/app:{n}"}
        status: dict[str, object] = {"phase": "Running" if is_ready else "Pending"}
        status["conditions"] = [{"type": "Ready", "status": str(is_ready)}]
        status["containerStatuses"] = [{**container, "ready": is_ready, "state": state}]
        names = {"name": f"app-{n}", "namespace": "shop", "uid": f"uid-{n}"}
        metadata = {**names, "creationTimestamp": "2026-01-01T00:00:00Z"}
        spec = {"nodeName": f"node-{n // 50}", "containers": [container]}
        yield {"metadata": metadata, "spec": spec, "status": status}


def write(name: str, items: Iterable[object], between: str, around: str = "*") -> str:
    """Writes one item at a time, because a child's peak memory is never below this process's."""
    head, tail = around.split("*")
    with open(name, "w") as file:
        file.write(head)
        file.writelines(between * (n > 0) + json.dumps(item) for n, item in enumerate(items))
        file.write(tail + "\n")
    return name


def measure(label: str, size: int, *command: str) -> None:
    with open("output.txt", "w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), Path("output.txt").read_text()
    seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    print(f"{label:26}{size:6} {seconds:7.2f} s of CPU, peak {peak:4.0f} MB", flush=True)


def measure_all(argus: str, full: str, scale: int) -> None:
    Path("agent.py").write_text(AGENT)
    Path("argus.yaml").touch()
    tools, count, calls = 200 * scale, 1000 * scale, 30 * scale
    measure("scan, tool calls", tools, argus, "scan", write("log.jsonl", log(tools), "\n"))
    otlp = '{"resourceSpans": [{"scopeSpans": [{"spans": [*]}]}]}'
    measure("scan, spans", count, argus, "scan", write("trace.json", spans(count), ",", otlp))
    agent = sys.executable, "agent.py", str(calls)
    measure("unwatched, model calls", calls, *agent)
    measure("run, model calls", calls, argus, "run", "--", *agent)
    measure("show, model calls", calls, argus, "show", "last")
    measure("keep, model calls", calls, argus, "keep", "last", "--", *agent)
    (case,) = Path("tests/cases").iterdir()
    measure("replay a case, model calls", calls, argus, "replay", str(case))
    listing = '{"apiVersion": "v1", "kind": "PodList", "items": [*]}'
    dump = write("pods.json", pods(200 * scale), ",", listing)
    measure("k8s scan --from, pods", 200 * scale, full, "k8s", "scan", "--from", dump)


def main(argus: str = "argus", full: str = "") -> None:
    argus, full = (os.path.abspath(shutil.which(it) or it) for it in (argus, full or argus))
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{server.server_port}/v1"
    os.environ["ARGUS_PYTHON"] = sys.executable
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            measure_all(argus, full, scale)


if __name__ == "__main__":
    main(*sys.argv[1:])
