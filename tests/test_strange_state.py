"""State that cannot be copied is marked, and none of the user's code is run to copy it."""

import dataclasses
import datetime
import enum
import json
import random

import pytest

import argus
from support import chain, cli, cli_json, fine, traced

NOT_UNICODE = "text that is not valid Unicode"


class Hostile:
    def __repr__(self):
        raise AssertionError("repr was called")

    def __iter__(self):
        raise AssertionError("iter was called")

    def __getattr__(self, name):
        raise AttributeError(name)


class Loud(dict):
    def items(self):
        raise AssertionError("items was called")

    __iter__ = __len__ = items


@dataclasses.dataclass(slots=True)
class Point:
    x: int


class Colour(enum.Enum):
    RED = "red"


def circular():
    loop = []
    loop.append(loop)
    return loop


def doubling():
    value = [1]
    for _ in range(40):
        value = [value, value]
    return value


@pytest.mark.parametrize(
    ("make", "recorded"),
    [
        (circular, ["[UNRECORDED: circular reference]"]),
        (lambda: "x" * 34_000_000, "[UNRECORDED: too large]"),
        (lambda: [0] * 2_000_000, "[UNRECORDED: too large]"),
        (doubling, "[UNRECORDED: too large]"),
        (lambda: b"\xff\xfe", "[UNRECORDED: bytes]"),
        (lambda: "\ud800", f"[UNRECORDED: {NOT_UNICODE}]"),
        (lambda: float("nan"), "[UNRECORDED: NaN]"),
        (lambda: 2**70, "[UNRECORDED: integer beyond 64 bits]"),
        (lambda: (n for n in range(3)), "[UNRECORDED: generator]"),
        (Hostile, "[UNRECORDED: Hostile]"),
        (lambda: Loud(a=1), {"a": 1}),
        (lambda: {1: (2,), (3,): {4}}, {"1": [2], "[UNRECORDED: key 1]": [4]}),
        (
            lambda: [Point(1), Colour.RED, datetime.date(2030, 1, 2)],
            [{"x": 1}, "red", "2030-01-02"],
        ),
    ],
)
def test_what_is_recorded(make, recorded):
    value = make()
    graph = chain(("make", lambda _: {"data": value, "question": "Still here?"}), fine)
    with argus.ArgusWatcher(graph) as watcher:
        assert graph.compile().invoke({})["data"] is value

    expected = {"data": recorded, "question": "Still here?"}
    assert watcher.get_trace().steps[1].input == expected
    assert cli_json("show", "last")[0]["steps"][0]["update"] == expected
    assert watcher.get_trace().detections == []
    is_over_a_limit = recorded in [f"[UNRECORDED: {why}]" for why in ("too large", NOT_UNICODE)]
    assert bool(watcher.get_trace().unread) == is_over_a_limit


def test_deep_state_is_cut():
    deep = {}
    for _ in range(10_000):
        deep = {"in": deep}
    traced(chain(fine), {"data": deep})
    assert "[UNRECORDED: nested too deeply]" in cli("--json", "show", "last").stdout


def test_an_exception_whose_text_raises_reaches_the_caller_unchanged():
    class Odd(Exception):
        def __str__(self):
            raise ValueError

    def fail(state):
        raise error

    error, traces = Odd(), []
    with pytest.raises(Odd) as raised:
        argus.watch(chain(fail), on_trace=traces.append).invoke({})
    assert raised.value is error
    assert traces[0].forensics.root_cause.node == "fail"


def test_control_characters_never_reach_the_terminal(capsys):
    nasty = "\x1b[2J\x07\x9b\u202e"
    trace = traced(chain(("node", lambda _: {f"key{nasty}": nasty, "answer": nasty})))
    commands = [["show"], ["runs"], ["check"], ["show", nasty]]
    results = [cli(*command) for command in commands]
    texts = [capsys.readouterr().err, trace.summary, *(r.stdout + r.stderr for r in results)]

    assert "key\\u{1b}[2J" in texts[0] and "key\\u{1b}[2J" in texts[2]
    assert not [text for text in texts if set(text) & set("\x1b\x07\x9b\u202e")]


def test_any_plain_state_is_recorded_exactly_through_any_edits():
    """The walker reuses what it saw before, so the same containers are edited between steps."""
    chance = random.Random(1)

    def value(depth):
        size = chance.randrange(4) if depth < 3 else chance.choice([2, 70])
        if depth and chance.random() < 0.7:
            children = [value(depth - 1) for _ in range(size)]
            return children if chance.random() < 0.6 else dict(zip("abc", children, strict=False))
        return chance.choice([None, True, 1, 1.5, "", "é", "long " * 40])

    def edit(state):
        target = state["data"]
        while (inner := [c for c in target if type(c) is list]) and chance.random() < 0.5:
            target = chance.choice(inner)
        start = chance.choice([len(target), chance.randint(0, len(target))])
        target[start : start + chance.randrange(2)] = [value(2)] * chance.randrange(3)
        written.append(json.dumps(state["data"]))
        return {"data": state["data"]}

    for _ in range(30):
        written = []
        graph = chain(*[(f"edit{number}", edit) for number in range(12)])
        trace = traced(graph, {"data": [value(3), value(3)]}, persist_state=False)
        assert [json.dumps(step.update["data"]) for step in trace.steps] == written


def test_a_long_dict_is_recorded_exactly_through_any_edits():
    chance = random.Random(2)

    def edit(state):
        data = state["data"]
        for _ in range(chance.randrange(3)):
            key, new = chance.choice(list(data)), str(chance.random())
            match chance.randrange(6):
                case 0:
                    data = {new: {"tags": []}, **data}
                case 1:
                    data[new] = {"tags": [1]}
                case 2:
                    data[key] = data.pop(key)
                case 3:
                    data[key]["tags"].append(new)
                case 4:
                    data = {new if old == key else old: value for old, value in data.items()}
                case 5:
                    del data[key]
        written.append(json.dumps(data))
        return {"data": data}

    written = []
    graph = chain(*[(f"edit{number}", edit) for number in range(80)])
    start = {"data": {str(number): {"tags": []} for number in range(70)}}
    trace = traced(graph, start, {"recursion_limit": 100})
    assert [json.dumps(step.update["data"]) for step in trace.steps] == written
    stored = cli_json("show", "last")[0]["steps"]
    assert [json.dumps(step["update"]["data"]) for step in stored] == written
