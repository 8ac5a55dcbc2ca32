"""A replay goes past a pause only where its original was told to."""

import sys

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

import argus
from support import State, chain, fine, traced, typo

THREAD = {"configurable": {"thread_id": "t"}}
BREAKPOINTS = [
    {"interrupt_before": ["publish"]},
    {"interrupt_after": ["draft"]},
    {"interrupt_before": ["draft"]},
]


def draft(state):
    return {"question": "Shall we?"}


def publish(state):
    return {"answer": state["question"]}


def record(app, *calls, **options):
    """Each call is an input, or a function of the watched graph."""
    with argus.ArgusWatcher(app) as watcher:
        for call in calls:
            call(watcher.graph) if callable(call) else watcher.graph.invoke(call, THREAD, **options)
    return watcher.get_trace()


def nodes(trace):
    return [step.node for step in trace.steps]


@pytest.mark.parametrize("breakpoint", BREAKPOINTS)
@pytest.mark.parametrize("given_to", ["compile", "invoke"])
@pytest.mark.parametrize("calls", [[{}], [{}, None]], ids=["left waiting", "approved"])
def test_a_breakpoint_is_passed_only_if_it_was(breakpoint, given_to, calls):
    at_compile, at_invoke = (breakpoint, {}) if given_to == "compile" else ({}, breakpoint)
    app = chain(draft, publish).compile(InMemorySaver(), **at_compile)
    original = record(app, *calls, **at_invoke)
    again = argus.replay(original.id, chain(draft, publish), live=True)
    assert (nodes(again), again.status) == (nodes(original), original.status)
    assert again.replay.verdict == "still passing"


@pytest.mark.parametrize("start", [None, 0, 1])
def test_one_approval_is_not_spent_twice_in_a_loop(start):
    def count(state):
        return {"data": state.get("data", 0) + 1}

    graph = chain(count).add_edge("count", "count")
    app = graph.compile(InMemorySaver(), interrupt_before=["count"])
    again = argus.replay(record(app, {}, None, None), app, from_node=start)
    assert (nodes(again), again.status) == (["count", "count"], "interrupted")


def test_a_services_resume_stops_at_the_next_breakpoint():
    app = chain(draft, publish, fine).compile(InMemorySaver(), interrupt_before="*")
    traces = []
    watched = argus.watch(app, on_trace=traces.append)
    for given in ({}, None, None):
        watched.invoke(given, THREAD)
    assert [nodes(argus.replay(trace, app)) for trace in traces] == [[], ["draft"], ["publish"]]


@pytest.mark.parametrize("start", [None, "inner"])
@pytest.mark.parametrize("calls", [[{}], [{}, None]], ids=["left waiting", "approved"])
def test_a_breakpoint_in_a_subgraph(start, calls):
    inner = chain(draft, publish).compile(interrupt_before=["publish"])
    app = StateGraph(State).add_node("inner", inner).add_edge(START, "inner")
    original = record(app.compile(InMemorySaver()), *calls)
    assert nodes(argus.replay(original, app, from_node=start)) == nodes(original)


def test_an_approval_is_for_the_state_as_it_was_edited():
    def write(state):
        return {"messages": [AIMessage("Pay 900.", id="note")]}

    def send(state):
        sent.append([message.content for message in state["messages"]])

    def edit(app):
        app.update_state(THREAD, {"messages": [AIMessage("Pay 9.", id="note")]})

    graph, sent = chain(write, send, state=MessagesState), []
    app = graph.compile(InMemorySaver(), interrupt_before=["send"])
    argus.replay(record(app, {"messages": [("user", "Go")]}, edit, None), app)
    assert sent == [["Go", "Pay 9."]] * 2


def test_a_fix_before_a_pause_is_not_taken_for_an_edit():
    original = record(
        chain(draft, publish).compile(InMemorySaver(), interrupt_before=["publish"]), {}, None
    )
    mended = chain(("draft", lambda _: {"question": "Now?"}), publish)
    assert argus.replay(original, mended).steps[-1].update == {"answer": "Now?"}


def test_an_answer_goes_only_to_the_node_that_got_it():
    def proofread(state):
        return {"data": interrupt("Is the spelling right?")}

    def erase(state):
        return {"data": interrupt("Erase everything?")}

    original = record(chain(proofread).compile(InMemorySaver()), {}, Command(resume="yes"))
    with pytest.raises(argus.ReplayError, match="paused at `erase`"):
        argus.replay(original, chain(erase, proofread))


def leave(state):
    sys.exit()


@pytest.mark.parametrize(
    ("graph", "why"),
    [
        (chain(("ask", lambda _: interrupt("Sure?")), typo), "paused at `ask`"),
        (chain(fine, typo).compile(interrupt_after=["fine"]), "paused at `typo`"),
        (chain(leave, typo), "ended the replay with SystemExit"),
    ],
)
def test_a_replay_that_stops_short_has_no_verdict(graph, why):
    with pytest.raises(argus.ReplayError, match=why):
        argus.replay(traced(chain(typo)), graph)


def test_a_fault_before_the_pause_can_be_shown_fixed():
    def ask(state):
        interrupt("Sure?")

    original = record(chain(typo, ask).compile(InMemorySaver()), {})
    assert argus.replay(original, chain(typo, ask)).replay.verdict == "still failing"
    assert argus.replay(original, chain(("typo", fine), ask)).replay.verdict == "fixed"
    with pytest.raises(argus.ReplayError, match="paused at `ask`"):
        argus.replay(original, chain(ask, typo))
