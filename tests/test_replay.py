"""Replay and diff."""

import asyncio
import contextlib
import dataclasses
import datetime
import decimal
import enum
import operator
from pathlib import Path
from typing import Annotated, TypedDict

import numpy
import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt
from pydantic import BaseModel

import argus
from scripted import completion
from support import chain, cli, cli_json, fine, fired, traced, typo

AGENT = """
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph

class State(MessagesState):
    total: float

model = ChatOpenAI(model="scripted", max_retries=0)

def plan(state):
    open("planned", "a").write("x")
    return {"messages": [model.invoke(state["messages"])]}

def price(state):
    reply = model.invoke([*state["messages"], ("user", "The total?")])
    return {"total": float(reply.content)}

graph = StateGraph(State).add_sequence([plan, price]).add_edge(START, "plan").compile()

if __name__ == "__main__":
    graph.invoke({"messages": [("user", "Two teas.")]})
"""


def test_from_a_failed_run_to_a_proven_fix(model, monkeypatch):
    server = model(lambda r: completion("$7.50" if b"total" in r.body else "Add up the teas."))
    monkeypatch.setenv("ARGUS_RECORD_HTTP", "true")
    Path("agent.py").write_text(AGENT)
    assert cli("run", "agent.py").returncode == 1
    (failed,) = cli_json("runs")
    server.stop()
    prompt = cli("show", "--prompt").stdout
    assert f"argus replay {failed['id']} --graph agent.py:graph --from 1" in prompt
    assert "/completions answered 200" in prompt

    def replay(old="", new=""):
        Path("agent.py").write_text(AGENT.replace(old, new))
        result = cli("replay", failed["id"][:-4], "--graph", "agent:graph", "--from", "price")
        return result.returncode, result.stdout.partition(":")[0]

    assert replay() == (1, "still failing")
    assert replay("float(reply.content)", "reply.text.amount") == (1, "failing differently")
    assert replay("The total?", "How much?") == (2, "")
    assert replay("reply.content", "reply.content.lstrip('$')") == (0, "fixed")
    assert Path("planned").read_text() == "x"

    (diff,) = cli_json("diff", failed["id"], "last")
    assert [(step["node"], step["update"]) for step in diff["steps"]] == [
        ("price", [{"field": "total", "old": None, "new": 7.5}])
    ]
    assert ([f["kind"] for f in diff["lost"]], diff["gained"]) == (["crash"], [])
    assert "The runs part at step 1, `price`" in cli("diff", failed["id"], "last").stdout
    assert cli_json("show")[0]["replay"] == {"of": failed["id"], "from_step": 1, "verdict": "fixed"}


class Size(enum.Enum):
    SMALL = 1


@dataclasses.dataclass(frozen=True, slots=True)
class Cup:
    size: Size
    price: decimal.Decimal


class Order(BaseModel):
    cups: list[Cup]
    day: datetime.date


def test_the_state_has_its_real_types_again():
    @dataclasses.dataclass
    class Local:
        tags: set

    data = {
        "order": Order(
            cups=[Cup(Size.SMALL, decimal.Decimal("2.10"))], day=datetime.date(2026, 1, 2)
        ),
        "said": [AIMessage("Hi", tool_calls=[{"name": "f", "args": {"a": 1}, "id": "1"}])],
        "rest": (Document("text", metadata={"page": 1}), Local({"hot"}), {7: b"seven"}, 1.0),
    }
    seen = []

    def load(state):
        return {"data": data}

    def use(state):
        seen.append(state["data"])

    argus.replay(traced(chain(load, use)).id, chain(load, use), from_node="use")
    assert seen[1] == data
    assert seen[1] is not data
    assert len(seen) == 2


class Level(enum.IntEnum):
    NONE = 0
    HIGH = 2


class Rights(enum.Flag):
    READ = 1
    WRITE = 2


class Bits(enum.IntFlag):
    LOW = 1
    HIGH = 4


class Roast(str, enum.Enum):
    PLAIN = ""
    DARK = "dark"


class Ratio(float, enum.Enum):
    HALF = 0.5


class Cents(int):
    pass


def test_members_and_numbers_with_a_class_come_back_as_they_were():
    members = [*Level, *Roast, Ratio.HALF, Rights.READ | Rights.WRITE, Rights(0), Bits(5), Bits(0)]
    data, seen = [*members, 2, Cents(2), numpy.float64(0.5), {Roast.DARK: 1, "other": 2}], []

    def use(state):
        seen.append([(type(one), one) for one in [*state["data"], *state["data"][-1]]])

    original = traced(chain(use), {"data": data})
    assert original.steps[0].input["data"][:2] == [0, 2]
    argus.replay(original.id, chain(use))
    assert seen[0] == seen[1]


class Tally(TypedDict, total=False):
    log: Annotated[list, operator.add]
    item: int


def branching():
    def node(name):
        return lambda state: {"log": [f"{name}{state.get('item', '')}"]}

    graph = StateGraph(Tally)
    for name in ("split", "short", "long", "longer", "join", "work"):
        graph.add_node(name, node(name))
    graph.add_node("last", node("last"), defer=True)
    graph.add_node("inner", chain(fine).compile())
    edges = [(START, "split"), ("split", "short"), ("split", "long"), ("long", "longer")]
    for edge in [*edges, (["short", "longer"], "join"), ("short", "last"), ("work", "inner")]:
        graph.add_edge(*edge)
    return graph.add_conditional_edges(
        "join", lambda _: [Send("work", {"item": n}) for n in (1, 2)]
    )


@pytest.mark.parametrize(
    "start", [None, "split", "long", "longer", "join", "work", "inner/fine", "last", 3]
)
def test_unchanged_code_gives_the_same_run_from_any_node(start):
    original = traced(branching(), {"log": ["given"]})
    again = argus.replay(original.id, branching(), from_node=start)
    assert cli_json("show", again.id)[0]["output"] == cli_json("show", original.id)[0]["output"]
    assert cli_json("diff", original.id, again.id)[0]["steps"] == []
    assert argus.replay(again.id, branching(), from_node="work").replay.verdict == "still passing"


def test_a_later_turn_replays_without_touching_the_users_checkpointer():
    def ask(state):
        return {"messages": [AIMessage(f"{interrupt('Sure?')} after {len(state['messages'])}")]}

    graph, saver = chain(ask, state=MessagesState), InMemorySaver()
    thread = {"configurable": {"thread_id": "t"}}
    with argus.ArgusWatcher(graph) as watcher:
        app = graph.compile(saver)
        for answer in ("yes", "no"):
            app.invoke({"messages": [("user", "Go")]}, thread)
            app.invoke(Command(resume=answer), thread)
    checkpoints = len(list(saver.list(None)))
    for start in (None, "ask"):
        again = argus.replay(watcher.get_trace().id, app, from_node=start)
        assert again.steps[-1].update["messages"][0]["content"] == "no after 3"
    assert len(list(saver.list(None))) == checkpoints


def test_an_async_run_replays_from_inside_an_event_loop():
    async def answer(state):
        return {key: "Forty-two."}

    async def main():
        nonlocal key
        graph = chain(answer)
        with argus.ArgusWatcher(graph) as watcher:
            await graph.compile().ainvoke({})
        key = "answer"
        return argus.replay(watcher.get_trace(), graph)

    key = "anser"
    assert asyncio.run(main()).replay.verdict == "fixed"


def test_a_fault_before_the_starting_node_stays_unless_it_is_patched():
    def fetch(state):
        return {"data": {"error": "TimeoutError: no answer"}}

    def write(state):
        return {"answer": f"It costs {state['data'].get('price')}."}

    original = traced(chain(fetch, write))
    assert fired(original) == [("swallowed_error", "fetch")]
    assert (
        argus.replay(original, chain(fetch, write), from_node="write").replay.verdict
        == "still failing"
    )
    patched = argus.replay(
        original, chain(fetch, write), from_node="write", set={"data": {"price": 3}}
    )
    assert (patched.replay.verdict, patched.steps[1].update) == ("fixed", {"answer": "It costs 3."})


def test_what_cannot_be_restored_is_named():
    state = {"question": "why " * 50, "data": {"password": "open sesame"}, "numbers": iter([1])}
    original = traced(chain(fine), state, max_field_size=100)
    with pytest.raises(argus.ReplayError) as error:
        argus.replay(original, chain(fine))
    for field in ("`question` (truncated)", "`data` (redacted)", "`numbers` (not recorded"):
        assert field in str(error.value)
    supplied = {"question": "Why?", "data": 1, "numbers": [1]}
    assert argus.replay(original, chain(fine), set=supplied).steps[0].input == supplied


@pytest.mark.parametrize(
    ("recorded", "graph", "given", "message"),
    [
        ({}, chain(fine), {"from_node": "typo"}, "has changed: it has no node `typo`"),
        ({}, chain(typo), {"from_node": "nope"}, "never reached `nope`; start at one of: typo"),
        ({}, chain(typo), {"set": {"questoin": 1}}, "did you mean `question`"),
        ({}, "agent", {}, "needs a StateGraph"),
        ({"validators": {"*": lambda _: False}}, chain(fine), {}, "needs the `validators` option"),
        ({"config": {"configurable": {"user": 1}}}, chain(typo), {}, "user in `configurable`"),
    ],
)
def test_refusals(recorded, graph, given, message):
    with pytest.raises(argus.ReplayError, match=message):
        argus.replay(traced(chain(typo), **recorded).id, graph, **given)


def test_a_replay_is_as_strict_as_its_original():
    def count(state):
        return {"numbers": ["one"]}

    with contextlib.suppress(argus.DetectionError):
        traced(chain(count), strict=True)
    assert argus.replay("last", chain(count)).replay.verdict == "still failing"


def test_a_replay_has_no_more_steps_than_its_original_was_allowed():
    def count(state):
        return {"data": state.get("data", 0) + 1}

    graph = chain(count).add_conditional_edges("count", lambda s: END if s["data"] > 5 else "count")
    with argus.ArgusWatcher(graph) as watcher, pytest.raises(GraphRecursionError):
        graph.compile().invoke({}, {"recursion_limit": 5})
    assert argus.replay(watcher.get_trace(), graph).replay.verdict == "still failing"
