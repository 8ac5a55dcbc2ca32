"""Small graphs, and ways to look at what Argus made of them."""

import json
import os
import sqlite3
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import Any, TypedDict

import zstandard
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langgraph.graph import START, StateGraph

import argus

ROOT = Path(__file__).parent.parent


class State(TypedDict, total=False):
    question: str
    data: Any
    numbers: list[int]
    answer: str


class ToolModel(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


def chain(*nodes, state=State):
    graph = StateGraph(state)
    graph.add_sequence(nodes)
    graph.add_edge(START, next(iter(graph.nodes)))
    return graph


def fine(state):
    return {"answer": "Forty-two."}


def typo(state):
    return {"anser": "Forty-two."}


def traced(graph, state=None, config=None, **options):
    watcher = argus.ArgusWatcher(graph, **options)
    graph.compile().invoke(state or {}, config)
    return watcher.finalize()


def fired(trace):
    return [(d.kind, d.node) for d in trace.detections if d.severity != "info"]


def python(*args, **kwargs):
    command = [sys.executable, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **kwargs)


def cli(*args, **kwargs):
    return python("-m", "argus", *args, **kwargs)


def cli_json(*args):
    result = cli("--json", *args)
    assert result.returncode in (0, 1), result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def script(body, name="script.py"):
    """Write a program that can use everything in this module."""
    head = f"import sys; sys.path.append({str(ROOT / 'tests')!r})\nfrom support import *\n"
    Path(name).write_text(head + textwrap.dedent(body))
    return name


def assert_snapshot(name, text):
    """Set UPDATE_SNAPSHOTS=1 to accept a change."""
    path = ROOT / "tests/snapshots" / name
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(text)
    assert text == path.read_text()


def stored_bytes():
    """Everything in the store, with the compressed bodies unpacked."""
    database = sqlite3.connect(".argus/runs/argus.db")
    rows = database.execute("SELECT summary, body FROM runs").fetchall()
    database.close()
    return b"".join(summary.encode() + zstandard.decompress(body) for summary, body in rows)


def program(body, name="agent.py"):
    """Write a program that can import `marina`, and has nothing else imported for it."""
    Path("marina.py").write_text((ROOT / "tests/agents/marina.py").read_text())
    Path(name).write_text(textwrap.dedent(body))
    return name


def watched(*command, **kwargs):
    """The result of `argus run`, and the runs that it stored, oldest first."""
    result = cli("run", *command, **kwargs)
    assert "the graph is unaffected" not in result.stderr, result.stderr
    return result, cli_json("runs", "--limit", 1000)[::-1]


def alarms(run):
    return [found["kind"] for found in run["detections"] if found["severity"] != "info"]
