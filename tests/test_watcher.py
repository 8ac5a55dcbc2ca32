"""The watcher's lifecycle and its trace."""

import gc
import json
import pickle
import weakref

import pytest
from langchain_core.messages import AIMessage
from langgraph.graph import MessagesState

import argus
from argus import ArgusWatcher, WatcherStateError
from support import ToolModel, chain, cli_json, fine, fired, traced, typo


def test_the_four_phases():
    graph, watcher = chain(fine), ArgusWatcher(strict=True)
    assert watcher.watch(graph) is graph
    assert graph.compile().invoke({"question": "Why?"})["answer"] == "Forty-two."
    with pytest.raises(WatcherStateError, match="finalize"):
        watcher.get_trace()
    trace = watcher.finalize()

    assert watcher.get_trace() is trace is watcher.finalize()
    assert (trace.status, trace.detections, trace.forensics) == ("completed", [], None)
    assert trace.graph == "support.fine"
    assert "no detection" in trace.summary
    [step] = trace.steps
    assert (step.input, step.update) == ({"question": "Why?"}, {"answer": "Forty-two."})
    assert json.loads(json.dumps(trace.to_dict()))["steps"][0]["node"] == "fine"
    with pytest.raises(WatcherStateError):
        watcher.watch(graph)


def test_the_root_cause_names_the_node_and_its_line(capsys):
    trace = traced(chain(typo, fine))
    cause = trace.forensics.root_cause

    assert (cause.node, cause.step, cause.field) == ("typo", 0, "anser")
    assert cause.location == f"{typo.__code__.co_filename}:{typo.__code__.co_firstlineno}"
    where, why, command = capsys.readouterr().err.splitlines()
    assert "`typo`" in where and "meant `answer`" in why
    assert command.endswith(f"argus show {trace.id}")


def test_no_invocation_gives_an_empty_trace_and_no_store(project):
    trace = ArgusWatcher(chain(fine)).finalize()
    assert (trace.id, trace.steps, trace.detections, trace.forensics) == (None, [], [], None)
    assert not (project / ".argus").exists()


def test_a_compiled_graph_is_copied_and_the_original_left_alone(caplog):
    app = chain(fine).compile()
    with ArgusWatcher(app) as unused:
        app.invoke({})
    assert unused.get_trace().steps == []
    assert "invoke the copy" in caplog.text

    with ArgusWatcher() as watcher:
        watcher.watch(app).invoke({})
    assert len(watcher.get_trace().steps) == 1


def test_a_trace_covers_every_invocation_and_each_is_stored():
    graph = chain(("node", lambda state: typo(state) if state["question"] else fine(state)))
    with ArgusWatcher(graph) as watcher:
        for question in ("", "Why?", ""):
            graph.compile().invoke({"question": question})
    trace, runs = watcher.get_trace(), cli_json("runs")

    assert [step.index for step in trace.steps] == [0, 1, 2]
    assert trace.detections[0].step == trace.forensics.root_cause.step == 1
    assert len(runs) == 3 and runs[0]["id"] == trace.id


def test_watching_again_replaces_the_earlier_watcher():
    graph = chain(fine)
    first, second, third = ArgusWatcher(graph), ArgusWatcher(graph), ArgusWatcher()
    graph.compile().invoke({})
    third.watch(graph.compile()).invoke({})
    assert [len(w.finalize().steps) for w in (first, second, third)] == [0, 1, 1]


def test_the_outermost_watched_graph_owns_the_run():
    inner = chain(typo)
    inside = ArgusWatcher(inner)
    app = inner.compile()
    trace = traced(chain(("outer", app)))

    assert [step.node for step in trace.steps] == ["outer", "outer/typo"]
    assert trace.forensics.root_cause.node == "outer/typo"
    chain(("unwatched", app)).compile().invoke({})
    assert [step.node for step in inside.finalize().steps] == ["typo"]


def test_a_finalized_watcher_records_nothing_and_holds_nothing():
    class Payload(str):
        pass

    graph, payload = chain(fine), Payload("x" * 500)
    held = weakref.ref(payload)
    with ArgusWatcher(graph) as watcher:
        app = graph.compile()
        app.invoke({"data": [payload]})
    app.invoke({})
    del payload
    gc.collect()

    assert held() is None
    assert len(watcher.get_trace().steps) == len(cli_json("runs")) == 1


def test_usage_thread_and_metadata():
    usage = {"input_tokens": 11, "output_tokens": 4, "total_tokens": 15}
    model = ToolModel(messages=iter([AIMessage("Hello there.", usage_metadata=usage)] * 2))

    def reply(state):
        return {"messages": [model.invoke("Hi")]}

    config = {"configurable": {"thread_id": 7}, "metadata": {"tenant": "north"}}
    trace = traced(chain(("a", reply), ("b", reply), state=MessagesState), config=config)

    assert trace.usage == argus.Usage(22, 8, model_calls=2)
    assert (trace.thread_id, trace.metadata, fired(trace)) == ("7", {"tenant": "north"}, [])


def test_leaving_a_with_block_never_replaces_an_exception():
    graph = chain(("divide", lambda state: {"answer": 1 / 0}))
    with pytest.raises(ZeroDivisionError), ArgusWatcher(graph, strict=True) as watcher:
        graph.compile().invoke({})
    trace = watcher.get_trace()
    assert (trace.status, fired(trace)) == ("failed", [("crash", "divide")])
    assert trace.steps[0].error["type"] == "ZeroDivisionError"


def test_something_that_is_no_graph_is_refused():
    with pytest.raises(TypeError, match="StateGraph"):
        ArgusWatcher("graph")


def test_errors_and_their_traces_can_cross_processes():
    with pytest.raises(argus.DetectionError) as raised:
        traced(chain(typo), strict=True)
    assert pickle.loads(pickle.dumps(raised.value)).trace.to_dict() == raised.value.trace.to_dict()


def test_a_watched_graph_inside_a_finalized_one_is_recorded():
    traces = []
    inner = argus.watch(chain(typo), on_trace=traces.append)
    with argus.ArgusWatcher(chain(("outer", lambda s: inner.invoke(s))).compile()) as watcher:
        pass
    watcher.graph.invoke({})
    assert [fired(trace) for trace in traces] == [[("unknown_field", "typo")]]


def test_an_exception_that_is_falsy_is_still_a_crash():
    class NoErrors(Exception):
        def __len__(self):
            return 0

    def fail(state):
        raise NoErrors

    graph = chain(fail)
    with argus.ArgusWatcher(graph) as watcher, pytest.raises(NoErrors):
        graph.compile().invoke({})
    assert fired(watcher.get_trace()) == [("crash", "fail")]
