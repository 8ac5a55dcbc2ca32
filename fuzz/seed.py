"""Writes each target's first inputs into fuzz/corpus, from the fixtures of the tests."""

import copy
import gzip
import hashlib
import json
import sys
from pathlib import Path

import zstandard

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

import logs  # noqa: E402
import model_apis  # noqa: E402
import spans  # noqa: E402
import stories  # noqa: E402
from cluster import faults  # noqa: E402
from test_cluster_files import BROKEN, LONG_AGO, node, owned, pod  # noqa: E402
from test_conventions import PRODUCERS  # noqa: E402
from test_logs import FORMATS, HEALTHY, LOOPING  # noqa: E402

# A path, and the function that writes that API's replies.
APIS = {
    "/v1/chat/completions": model_apis.chat,
    "/v1/responses": model_apis.responses,
    "/v1/messages": model_apis.messages,
    "/models/m:generateContent": model_apis.gemini,
    "/model/m/converse": model_apis.converse,
}
# The states of a container.
STATES = [
    {"running": {"startedAt": LONG_AGO}},
    {"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 5m0s"}},
    {"waiting": {"reason": "ImagePullBackOff", "message": 'image "app:1": not found'}},
    {"waiting": {"reason": "CreateContainerConfigError", "message": 'secret "login" not found'}},
    {"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": LONG_AGO}},
]


def wire_seeds():
    def call(path, api, history, is_streamed):
        request = {"model": "m", "stream": is_streamed, **history}
        calls = [("c9", "bash", '{"command": "ls src"}')]
        body, events = api(model_apis.Reply(1, "m", logs.ANSWER, calls, False, 100, 10), request)
        if api is model_apis.converse:
            stream = [model_apis.amazon_frame(*event) for event in events]
        else:
            stream = map(model_apis.server_sent, events)
        response = b"".join(stream) if is_streamed else json.dumps(body).encode()
        return f"{path} 200\n{json.dumps(request)}\n".encode() + response

    def histories(commands):
        turns = [("bash", {"command": command}, output) for command, output, _ in commands]
        yield spans.chat(logs.TASK, *turns)
        for key, write in [("messages", logs.anthropic), ("input", logs.responses)]:
            written = json.loads(write(commands))
            yield written if isinstance(written, dict) else {key: written}
        yield json.loads(logs.gemini_api(commands))

    for path, api in APIS.items():
        for first, second in zip(histories([]), histories(HEALTHY[:1]), strict=True):
            yield call(path, api, first, True) + b"\x1e" + call(path, api, second, False)
    asked = json.dumps({"model": "m", **spans.chat(logs.TASK)}).encode()
    yield b"/v1/messages 429 gzip\n%s\n%s" % (asked, gzip.compress(b'{"error": "Not now."}'))


def spans_seeds():
    for producer in PRODUCERS:
        yield logs.lines(producer(2, True))
    for convention in spans.CONVENTIONS:
        for trace in [spans.crashed(), spans.trace([stories.DOWN], convention=convention)]:
            yield logs.document(trace)
            yield spans.protobuf(trace)


def logs_seeds():
    for write, *_ in FORMATS:
        yield write(HEALTHY)
        yield write(LOOPING)
    for story in stories.STORIES.values():
        yield logs.document(stories.as_transcript(story))


def cluster_seeds():
    """The faults are manifests, so each gets a status and a pod, as a cluster would give it."""
    for number, case in enumerate(faults.CASES.values()):
        objects = [*copy.deepcopy(case.objects), node()]
        state = STATES[number % len(STATES)]
        container = {"name": "main", "restartCount": 5, "state": state, "lastState": STATES[-1]}
        for made in [it for it in objects if "template" in it.get("spec", {})]:
            made["status"] = {"replicas": 1, "unavailableReplicas": 1}
            ready = faults.condition("Ready", "False", lastTransitionTime=LONG_AGO)
            worker = pod(
                made["metadata"]["name"], containerStatuses=[container], conditions=[ready]
            )
            worker["spec"] |= made["spec"]["template"]["spec"]
            objects.append(owned(worker, made))
        for made in objects:
            made["metadata"]["creationTimestamp"] = LONG_AGO
            if made["kind"] != "Node":
                made["metadata"]["namespace"] = "shop"
        mark = "logs for container main of pod shop/app ===="
        line = faults.REFUSED if number % 2 else faults.FORBIDDEN
        yield logs.lines(objects) + f"==== START {mark}\n{line}\n==== END {mark}\n".encode()
    yield f"---\n{json.dumps(BROKEN)}\n---\nkind: List\napiVersion: v1\nitems: []\n".encode()


def store_seeds():
    summary, body = (ROOT / "argus-store/tests/golden/run-1.packed").read_bytes().split(b"\n", 1)
    yield summary + b"\n" + zstandard.decompress(body)


def case_seeds():
    yield (ROOT / "tests/case_files/format-1.json").read_bytes()


for seeds in [wire_seeds, spans_seeds, logs_seeds, cluster_seeds, store_seeds, case_seeds]:
    folder = ROOT / "fuzz/corpus" / seeds.__name__.removesuffix("_seeds")
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds():
        (folder / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)
