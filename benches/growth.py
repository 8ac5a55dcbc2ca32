"""What watching costs when one value gains a little in each step.

With no arguments it prints a table. `growth.py SHAPE STEPS` prints the figures of one run as JSON.
"""

import json
import pathlib
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph

import argus

# The old value, the line to add and its number give the new value.
Grow = Callable[[Any, str, int], Any]

SHAPES: dict[str, Grow] = {
    "appended text": lambda old, new, _: (old or "") + new,
    "prepended text": lambda old, new, _: new + (old or ""),
    "text under a heading": lambda old, new, n: (
        f"{n} notes\n{new}" + (old or "").partition("\n")[2]
    ),
    "text in a record": lambda old, new, _: {"body": [(old["body"][0] if old else "") + new]},
    "dict": lambda old, new, n: {**(old or {}), f"note {n}": new},
    "newest-first dict": lambda old, new, n: {f"note {n}": new, **(old or {})},
    "list": lambda old, new, _: [*(old or []), new],
    "newest-first list": lambda old, new, n: [{"n": n, "note": new}, f"#{n}", *(old or [])],
}


class State(TypedDict, total=False):
    data: Any
    count: int


def line(number: int) -> str:
    return f"Note {number:5}: {random.Random(number).randbytes(144).hex(' ', 8)}\n"


def growing(grow: Grow, steps: int) -> Any:
    def add(state: State) -> State:
        count = state["count"]
        return {"data": grow(state.get("data"), line(count), count), "count": count + 1}

    graph = StateGraph(State).add_node(add).add_edge(START, "add")
    graph.add_conditional_edges("add", lambda state: END if state["count"] == steps else "add")
    return graph


def peak_memory() -> int:
    return int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def measure(shape: str, steps: int) -> dict[str, float]:
    def seconds(app: Any) -> float:
        began = time.process_time()
        app.invoke({"count": 0}, {"recursion_limit": steps + 1})
        argus.flush()
        return round(time.process_time() - began, 2)

    with tempfile.TemporaryDirectory() as store:
        plain = seconds(growing(SHAPES[shape], steps).compile())
        argus.watch(growing(SHAPES[shape], 1), store=store).invoke({"count": 0})
        argus.flush()
        before = peak_memory()
        watched = seconds(argus.watch(growing(SHAPES[shape], steps), store=store))
        database = sqlite3.connect(f"{store}/argus.db")
        ((stored,),) = database.execute("SELECT max(length(body)) FROM runs")
        database.close()
    return {"memory": peak_memory() - before, "stored": stored, "plain": plain, "watched": watched}


def main() -> None:
    if sys.argv[1:]:
        print(json.dumps(measure(sys.argv[1], int(sys.argv[2]))))
        return
    for shape in SHAPES:
        for steps in (500, 1000, 2000, 4000):
            one = json.loads(subprocess.check_output([sys.executable, __file__, shape, str(steps)]))
            sizes = f"{one['memory'] / 1e6:6.1f} MB in memory {one['stored'] / 1e3:6.0f} kB stored"
            print(f"{shape:21}{steps:5} steps {sizes} {one['watched']} s, plain {one['plain']} s")


if __name__ == "__main__":
    main()
