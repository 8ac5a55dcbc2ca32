"""A value that gains a little in each step costs a little in each step."""

import json
import random
import sys

import pytest
from langchain_core.language_models import FakeListChatModel

import argus
from support import ROOT, cli_json, python, stored_bytes

sys.path.append(str(ROOT / "benches"))
from growth import SHAPES, growing, line


@pytest.mark.parametrize("shape", SHAPES)
def test_four_times_the_steps_store_about_four_times_the_bytes(shape):
    sizes = []
    for steps in (80, 320):
        argus.watch(growing(SHAPES[shape], steps)).invoke({"count": 0}, {"recursion_limit": 1000})
        argus.flush()
        sizes.append(len(stored_bytes()) - sum(sizes))
    assert sizes[1] < 4.6 * sizes[0]


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize("shape", ["appended text", "prepended text", "text in a record"])
def test_memory_is_far_below_a_copy_for_each_step(shape):
    copies = 600 * 600 // 2 * len(line(0))
    figures = json.loads(python(ROOT / "benches/growth.py", shape, 600).stdout)
    assert figures["memory"] < copies / 4


@pytest.mark.parametrize("limit", [3000, 1_000_000])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_version_reads_as_it_would_alone(shape, limit):
    """Redaction and the store build on the version before, and must not differ for it."""
    chance, versions = random.Random(shape), []

    def grow(value, number):
        secret = f"k{chance.getrandbits(64):x}"
        added = chance.choice([line(number), "é☃" * 90, f" password={secret} ", f"{secret[:9]}\n"])
        versions.append(SHAPES[shape](value, added, number))
        return versions[-1]

    def recorded(graph, state):
        with argus.ArgusWatcher(graph, max_field_size=limit) as watcher:
            graph.compile().invoke(state, {"recursion_limit": 1000})
        return [step.update["data"] for step in watcher.get_trace().steps]

    together = recorded(growing(lambda value, _, number: grow(value, number), 120), {"count": 0})
    assert [step["update"]["data"] for step in cli_json("show", "last")[0]["steps"]] == together
    assert "password=[REDACTED]" in str(together) and "password=k" not in str(together)
    if limit > 3000 or isinstance(versions[0], str):
        for number in (30, 75, 119):
            alone = recorded(growing(lambda *_, at=number: versions[at], 1), {"count": 0})
            assert alone == [together[number]]


def test_a_secret_that_arrives_in_pieces_is_redacted():
    pieces = ["filler " * 300, "\n", "more\n", "api_k", "ey: Zx81", "Qq77Lm", "\n", "Zx81Qq77Lm"]
    graph = growing(lambda text, _, number: (text or "") + pieces[number], len(pieces))
    with argus.ArgusWatcher(graph) as watcher:
        graph.compile().invoke({"count": 0})
    shown = json.dumps(watcher.get_trace().to_dict())
    assert "Zx81" not in shown and "Qq77" not in shown


def test_prompts_that_quote_a_growing_text_store_it_once():
    model = FakeListChatModel(responses=["Go on."])

    def grow(text, added, _):
        model.invoke(f"Review this.\n{text}")
        model.invoke([("system", "Be brief."), ("user", f"{text}\nWhat comes next?")])
        return (text or "") + added

    argus.watch(growing(grow, 120)).invoke({"count": 0}, {"recursion_limit": 1000})
    argus.flush()
    copies = 120 * 120 * len(line(0))
    assert len(stored_bytes()) < copies / 8
