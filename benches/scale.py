"""Memory over 100,000 watched invocations, then each page's time on the store that they leave.

Usage: python benches/scale.py [RUNS]. It uses this environment's Argus.
"""

import json
import logging
import resource
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph

import argus


class State(TypedDict):
    count: int
    until: int


def graph() -> Any:
    def work(state: State) -> dict[str, int]:
        is_faulty = state["until"] == 0
        return {"cuont" if is_faulty else "count": state["count"] + 1}

    builder = StateGraph(State).add_node(work).add_edge(START, "work")
    return builder.add_conditional_edges(
        "work", lambda state: "work" if state["count"] < state["until"] else END
    )


def fill(store: str, runs: int) -> str:
    """Return the id of a run with 10,000 steps."""
    traces: list[argus.Trace] = []
    apps = [argus.watch(graph(), store=store, release=release) for release in ("1", "2")]
    for done in range(1, runs + 1):
        config = {"configurable": {"thread_id": f"thread-{done // 10}"}}
        apps[done > runs // 2].invoke({"count": 0, "until": done % 10}, config)
        if done % (runs // 10) == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
            print(f"{done} runs: peak {peak} MiB", flush=True)
    argus.watch(graph(), on_trace=traces.append, store=store).invoke({"count": 0, "until": 10_000})
    argus.flush(60)
    print(f"dropped {argus.dropped_runs()}")
    return str(traces[0].id)


def long_conversation(store: str) -> str:
    """Return the id of a run with 10,000 messages."""
    messages: list[dict[str, Any]] = []
    for turn in range(2500):
        function = {"name": "look_up", "arguments": json.dumps({"order": turn})}
        call = {"id": f"call-{turn}", "type": "function", "function": function}
        messages += [
            {"role": "user", "content": f"Where is order {turn}?"},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "content": f"Order {turn} is on its way."},
            {"role": "assistant", "content": f"Order **{turn}** is on its way."},
        ]
    log = Path(store, "conversation.json")
    log.write_text(json.dumps({"messages": messages}))
    scan = [sys.executable, "-m", "argus", "scan", "--json", "--store", store, str(log)]
    return str(json.loads(subprocess.run(scan, stdout=subprocess.PIPE).stdout)["id"])


def time_pages(store: str, long: str) -> None:
    conversation = long_conversation(store)
    command = [
        sys.executable,
        "-m",
        "argus",
        "serve",
        "--json",
        "--listen",
        "127.0.0.1:0",
        "--store",
        store,
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        assert server.stdout
        said = json.loads(server.stdout.readline())

        def get(path: str) -> tuple[float, bytes]:
            began = time.perf_counter()
            request = urllib.request.Request(
                said["url"] + path, headers={"authorization": f"Bearer {said['token']}"}
            )
            with urllib.request.urlopen(request) as reply:
                body = reply.read()
            return (time.perf_counter() - began) * 1000, body

        try:
            time.sleep(10)  # It first reviews the stored runs for incidents.
            incident = json.loads(get("/api/v1/incidents?all=true&limit=1")[1])[0]["id"]
            lists = [
                "/",
                "/?days=30",
                "/runs",
                "/runs?page=1900",
                "/runs?search=nowhere",
                "/runs?failed=on",
                "/incidents?stage=all",
                "/releases",
                "/thread?id=thread-5",
            ]
            for path in [
                *lists,
                f"/incidents/{incident}",
                f"/runs?incident={incident}",
                f"/runs/{conversation}",
                f"/runs/{conversation}?messages=100",
                f"/runs/{long}",
                f"/runs/{long}?page=100",
                f"/compare?a={long}&b={long}",
                "/metrics",
            ]:
                times = sorted(get(path)[0] for _ in range(7))
                print(f"{path[-44:]:<46}median {times[3]:4.0f} ms, worst {times[-1]:4.0f} ms")
        finally:
            server.terminate()


if __name__ == "__main__":
    logging.getLogger("argus").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        time_pages(folder, fill(folder, int(sys.argv[1]) if sys.argv[1:] else 100_000))
