"""What the rules over control flow need beside the programs in graphs/."""

import logging
import textwrap
from pathlib import Path
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

import argus
from support import chain, fine, fired, python, stored_bytes, traced

THREAD = {"configurable": {"thread_id": "1"}}
SENT = []


def test_a_run_that_ends_at_the_pause_foresees_the_repeat():
    def confirm(state):
        SENT.append(state["question"])
        return {"answer": interrupt("Go on?")}

    traces = []
    app = argus.watch(chain(confirm).compile(checkpointer=InMemorySaver()), on_trace=traces.append)
    app.invoke({"question": "Why?"}, THREAD)
    app.invoke(Command(resume="Yes."), THREAD)
    assert [fired(trace) for trace in traces] == [[("repeated_effect", "confirm")], []]


@pytest.mark.parametrize(("edit", "alarms"), [("", [("lost_edit", "reply")]), ("How?", [])])
def test_a_resume_that_blanks_a_field(edit, alarms):
    def reply(state):
        return {"answer": f"You asked: {state['question']}"}

    graph = chain(("ask", lambda state: {"question": "Why?"}), reply)
    with argus.ArgusWatcher(graph) as watcher:
        app = graph.compile(checkpointer=InMemorySaver(), interrupt_before=["reply"])
        app.invoke({}, THREAD)
        app.invoke(Command(update={"question": edit}), THREAD)
    assert fired(watcher.get_trace()) == alarms


def test_a_secret_that_a_router_assigns_is_redacted():
    class Session(TypedDict, total=False):
        user: str
        password: str

    def route(state):
        state["password"] = "quince-orchard-17"
        return "greet"

    graph = StateGraph(Session).add_node("greet", lambda state: {"user": "Ada"})
    trace = traced(graph.add_conditional_edges(START, route), {"user": "?"})
    assert fired(trace) == [("lost_mutation", START)]
    assert "quince" not in str(trace.to_dict())
    assert b"quince" not in stored_bytes()


def test_a_replay_from_after_a_caught_exception_is_not_called_fixed():
    def load(state):
        try:
            return {"question": Path("missing/question").read_text()}
        except Exception:
            return {"question": "What time is it?"}

    def reply(state):
        return {"answer": f"You asked: {state['question']}"}

    trace = traced(chain(load, reply))
    assert fired(trace) == [("swallowed_error", "load")]
    assert fired(argus.replay(trace, chain(load, reply), from_node="reply")) == fired(trace)


@pytest.mark.parametrize("verdict", [(True, "fine", "warning"), [False, "bad", "critical"]])
def test_a_validator_with_a_third_value_is_an_error_and_no_finding(verdict, caplog):
    name = f"step_{verdict[1]}"
    trace = traced(chain((name, fine)), validators={name: lambda update: verdict})
    assert trace.detections == []
    assert list(trace.unread) == [f"the verdict of a validator for `{name}`"]
    (record,) = caplog.records
    assert record.levelno == logging.ERROR
    assert "return a bool or `(passed, reason)`" in record.message


def test_an_old_langgraph_is_not_recorded_and_is_named_once():
    body = """
        import argus
        from argus._langgraph import version
        from langgraph.graph import START, StateGraph

        version.installed = lambda: "1.0.10"
        graph = StateGraph(dict).add_node("one", lambda state: {"n": 1}).add_edge(START, "one")
        for _ in range(2):
            assert argus.watch(graph).invoke({}) == {"n": 1}
        try:
            argus.replay("last", graph)
        except argus.ReplayError as error:
            print(error)
    """
    Path("old.py").write_text(textwrap.dedent(body))
    done = python("old.py")
    advice = 'pip install -U "langgraph>=1.2.4"'
    assert (done.returncode, done.stderr.count(advice), done.stdout.count(advice)) == (0, 1, 1)
    assert not Path(".argus").exists()


def test_an_old_langgraph_gives_no_clean_record_and_does_not_pass_strict():
    body = """
        import argus
        from argus._langgraph import version
        from langgraph.graph import START, StateGraph

        version.installed = lambda: "1.0.10"
        graph = StateGraph(dict).add_node("one", lambda state: {"n": 1}).add_edge(START, "one")
        with argus.record("desk"):
            graph.compile().invoke({})
        try:
            with argus.ArgusWatcher(graph, strict=True):
                graph.compile().invoke({})
        except argus.ConfigError as error:
            print(error)
        argus.flush()
        print(argus.runs()[0]["unread"])
    """
    Path("old.py").write_text(textwrap.dedent(body))
    refusal, unread = python("old.py").stdout.splitlines()
    assert refusal.startswith("`strict` checked nothing, because LangGraph 1.0.10 is too old")
    assert unread.startswith("['any graph that it ran (LangGraph 1.0.10 is too old")
