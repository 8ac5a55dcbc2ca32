"""Each way of running a graph is recorded, and behaves as it does unwatched."""

import asyncio
import copy
import enum
import pickle
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, interrupt

import argus
from support import State, ToolModel, chain, cli_json, fine, fired, traced, typo


async def gather(stream):
    return [item async for item in stream]


async def event_names(app):
    return [(event["event"], event["name"]) async for event in app.astream_events({})]


WAYS = {
    "invoke": lambda app: app.invoke({}),
    "stream": lambda app: list(app.stream({}, stream_mode=["updates", "values"])),
    "batch": lambda app: app.batch([{}]),
    "ainvoke": lambda app: asyncio.run(app.ainvoke({})),
    "astream": lambda app: asyncio.run(gather(app.astream({}))),
    "abatch": lambda app: asyncio.run(app.abatch([{}])),
    "astream_events": lambda app: asyncio.run(event_names(app)),
    "own callbacks": lambda app: app.invoke({}, {"callbacks": [BaseCallbackHandler()]}),
    "with_config": lambda app: app.with_config(tags=["x"], run_name="other").invoke({}),
    "in a runnable": lambda app: (RunnableLambda(dict) | app).invoke({}),
}


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_every_way_to_run(way):
    app = chain(typo, fine).compile()
    with argus.ArgusWatcher() as watcher:
        assert way(watcher.watch(app)) == way(app)
    trace = watcher.get_trace()
    assert [step.node for step in trace.steps] == ["typo", "fine"]
    assert fired(trace) == [("unknown_field", "typo")]


def test_concurrent_invocations_keep_their_own_steps():
    def echo(state):
        return {"data": state["question"]}

    traces = []
    app = argus.watch(chain(echo, fine), on_trace=traces.append)
    inputs = [{"question": str(n)} for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(app.invoke, inputs[:20]))
    asyncio.run(app.abatch(inputs[20:]))
    assert argus.flush(30)

    assert sorted(int(trace.steps[1].input["data"]) for trace in traces) == list(range(40))
    assert all(t.steps[0].input["question"] == t.steps[1].input["data"] for t in traces)


@pytest.mark.parametrize("is_static", [False, True])
def test_a_resumed_interrupt_continues_its_run(is_static):
    graph = chain(fine, ("ask", lambda _: {"data": is_static or interrupt("Go on?")}))
    config = {"configurable": {"thread_id": "t"}}
    paused = argus.ArgusWatcher(graph)
    options = {"checkpointer": InMemorySaver(), "interrupt_before": ["ask"] * is_static}
    graph.compile(**options).invoke({}, {"configurable": {"thread_id": "left"}})
    assert (paused.finalize().status, paused.get_trace().detections) == ("interrupted", [])

    with argus.ArgusWatcher(graph) as watcher:
        app = graph.compile(**options)
        app.invoke({}, config)
        assert app.invoke(None if is_static else Command(resume=True), config)["data"] is True
    [run] = cli_json("runs", "--thread", "t")
    assert (run["status"], run["id"]) == ("completed", watcher.get_trace().id)
    assert watcher.get_trace().steps[-1].update == {"data": True}


def test_a_closed_stream_and_a_cancelled_task_are_no_detection():
    async def hang(state):
        started.set()
        await asyncio.sleep(60)

    async def cancel(app):
        running = asyncio.create_task(app.ainvoke({}))
        await started.wait()
        running.cancel()
        with pytest.raises(asyncio.CancelledError):
            await running

    traces, started = [], asyncio.Event()
    stream = argus.watch(chain(fine, ("again", fine)), on_trace=traces.append).stream({})
    next(stream)
    stream.close()
    asyncio.run(cancel(argus.watch(chain(fine, hang), on_trace=traces.append)))
    assert argus.flush(30)
    assert [(trace.status, trace.detections) for trace in traces] == [("cancelled", [])] * 2


def test_a_prebuilt_agent_is_blamed_at_its_tool():
    @tool
    def cancel_order(order: str) -> str:
        """Cancel an order."""
        return '{"order": "A-1", "error": "backend refused"}'

    call = {"name": "cancel_order", "args": {"order": "A-1"}, "id": "1"}
    replies = [AIMessage("", tool_calls=[call]), AIMessage("Your order is cancelled.")]
    with argus.ArgusWatcher() as watcher:
        agent = watcher.watch(create_agent(ToolModel(messages=iter(replies)), [cancel_order]))
        agent.invoke({"messages": ["Cancel A-1."]})
    trace = watcher.get_trace()

    assert fired(trace) == [("tool_failure", "tools")]
    line = cancel_order.func.__code__.co_firstlineno + 1  # The `def`, below its decorator.
    assert trace.forensics.root_cause.location == f"{__file__}:{line}"
    assert [link.node for link in trace.forensics.chain] == ["tools", "model"]


def test_an_entry_router_that_leads_nowhere():
    graph = StateGraph(State)
    graph.add_node(fine)
    graph.add_conditional_edges(START, lambda state: "Fine")
    assert fired(traced(graph)) == [("unknown_route", "__start__")]


def test_a_copy_of_a_watched_builder_compiles_its_own_nodes():
    graph = chain(fine)
    argus.ArgusWatcher(graph)
    longer = copy.deepcopy(graph).add_node(typo)
    assert "typo" in longer.compile().nodes and "typo" not in graph.compile().nodes


def test_an_old_message_that_is_edited_in_place_is_recorded():
    def shorten(state):
        state["messages"][0].content = "short"

    history = [HumanMessage(f"message {n}") for n in range(20)]
    graph = chain(("first", lambda _: {}), shorten, ("last", lambda _: {}), state=MessagesState)
    steps = traced(graph, {"messages": history}).steps
    assert [s.input["messages"][0]["content"] for s in steps] == ["message 0"] * 2 + ["short"]


def first_notes(trace):
    return [step.input["notes"][0]["text"] for step in trace.steps]


NOTES = [{"text": f"note {n}"} for n in range(20)]


def test_what_a_streams_reader_edits_between_steps_is_the_next_steps_input():
    class Notes(TypedDict):
        notes: list

    graph = chain(("first", lambda _: {}), ("last", lambda _: {}), state=Notes)
    notes = copy.deepcopy(NOTES)
    with argus.ArgusWatcher(graph) as watcher:
        for _ in graph.compile().stream({"notes": notes}):
            notes[0]["text"] = "edited"
    assert first_notes(watcher.get_trace()) == ["note 0", "edited"]


def test_what_a_reducer_edits_between_steps_is_the_next_steps_input():
    def add_and_edit(old, new):
        for note in old[:1]:
            note["text"] = "edited"
        return old + new

    Notes = TypedDict("Notes", {"notes": Annotated[list, add_and_edit]})  # noqa: UP013
    add = ("first", lambda _: {"notes": [{"text": "one more"}]})
    trace = traced(chain(add, ("last", lambda _: {}), state=Notes), {"notes": copy.deepcopy(NOTES)})
    assert first_notes(trace) == ["note 0", "edited"]


def test_a_graph_that_is_built_again_with_other_edges_is_read_again():
    def jump(state):
        return Command(goto="fine", update={"question": "Which?"})

    def built(*more_edges):
        graph = StateGraph(State).add_node(jump).add_node(fine)
        graph.add_node("other", lambda _: {"data": "Something else."})
        for edge in [(START, "jump"), ("fine", END), *more_edges]:
            graph.add_edge(*edge)
        return [node for _, node in fired(traced(graph))]

    assert [built(), built(("jump", "other")), built()] == [[], ["jump"], []]


def test_what_another_callback_edits_between_steps_is_the_next_steps_input():
    class Notes(TypedDict):
        notes: list

    class Editor(BaseCallbackHandler):
        def on_chain_start(self, *_, name=None, **__):
            notes[0]["text"] = "edited" if name == "last" else "note 0"

    notes = copy.deepcopy(NOTES)
    graph = chain(("first", lambda _: {}), ("last", lambda _: {}), state=Notes)
    with argus.ArgusWatcher(graph.compile().with_config(callbacks=[Editor()])) as watcher:
        watcher.graph.invoke({"notes": notes})
    assert first_notes(watcher.get_trace()) == ["note 0", "edited"]


def price_today():
    return 3.0


def test_a_graph_that_is_built_again_follows_a_helper_that_was_replaced(monkeypatch):
    def built():
        def fetch(state):
            return {"data": price_today()}

        def use(state):
            return {"numbers": [int(state["data"] * 2)]}

        return fired(traced(chain(fetch, use)))

    def ask_supplier():
        raise TimeoutError

    def failing():
        try:
            return ask_supplier()
        except Exception:
            return 0.0

    assert built() == []
    monkeypatch.setitem(globals(), "price_today", failing)
    assert built() == [("swallowed_error", "fetch")]


def test_nodes_may_be_named_by_an_enum():
    Name = enum.Enum("Name", {"ASK": "ask", "ANSWER": "answer_it"}, type=str)
    graph = StateGraph(State)
    graph.add_node(Name.ASK, lambda _: Command(goto=Name.ANSWER, update={"question": "Which?"}))
    graph.add_node(Name.ANSWER, fine)
    graph.add_conditional_edges(START, lambda _: Name.ASK)
    trace = traced(graph, validators={Name.ANSWER: lambda _: False})
    assert [(step.node, step.routes) for step in trace.steps] == [
        ("ask", ["answer_it"]),
        ("answer_it", []),
    ]
    assert fired(trace) == [("validator", "answer_it")]


def test_a_node_can_still_pickle_its_callbacks():
    def hand_on(state, config):
        return {"numbers": [len(pickle.loads(pickle.dumps(config["callbacks"])).handlers)]}

    assert traced(chain(hand_on)).steps[0].update == {"numbers": [1]}


def test_the_id_that_a_reducer_gives_an_old_message_is_recorded():
    class Archive(MessagesState):
        history: list

    recall = ("recall", lambda state: {"messages": state["history"][-1:]})
    history = [HumanMessage(f"message {n}") for n in range(20)]
    graph = chain(("first", lambda _: {}), recall, ("last", lambda _: {}), state=Archive)
    last = traced(graph, {"history": history}).steps[-1]
    assert last.input["history"][-1]["id"] == history[-1].id is not None
