"""A failure is never called clean for want of sight, and a handled one is never an alarm."""

import asyncio
import functools
import json
import operator
from typing import Annotated, Any, TypedDict

import pytest
from langchain_core.language_models import FakeListChatModel
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, Send, interrupt

import argus
from support import ToolModel, chain, fired, traced

DOWN = "ConnectionError: the stock service is unreachable"
THREAD = {"configurable": {"thread_id": "t"}}
SWALLOWED = [("swallowed_error", "count")]


class Shop(TypedDict, total=False):
    stock: Any
    approved: bool
    order: str
    checks: Annotated[list, operator.add]
    passed: list


def count(state):
    return {"stock": {"error": DOWN}}


def order(state):
    return {"order": f"{10 - state['stock'].get('left', 0)} crates"}


def order_with_care(state):
    if "error" in state["stock"]:
        return {"order": "postponed"}
    return order(state)


def approve(state):
    return {"approved": interrupt({"stock": state["stock"]})}


def shop(*nodes):
    return chain(*nodes, state=Shop)


def before_the_node(last):
    return shop(count, ("last", last)), ["last"]


def inside_the_node(last):
    def ask(state):
        interrupt("Order?")
        return last(state)

    return shop(count, ("last", ask)), []


def with_a_router(last):
    graph = shop(count, approve).add_node("last", last)
    graph.add_conditional_edges("approve", lambda state: "last" if state["approved"] else END)
    return graph, []


def in_a_subgraph(last):
    def wait(state):
        interrupt("Order?")

    return shop(("inner", shop(count, wait).compile()), ("last", last)), []


def paused_and_resumed(watch, graph, stops):
    """Each half has a watcher of its own, as it would in another process."""
    saver = InMemorySaver()
    for given in ({}, None if stops else Command(resume=True)):
        watch(graph.compile(checkpointer=saver, interrupt_before=stops)).invoke(given, THREAD)


PAUSES = [before_the_node, inside_the_node, with_a_router, in_a_subgraph]


@pytest.mark.parametrize("pause", PAUSES)
@pytest.mark.parametrize("last", [order, order_with_care])
def test_a_pause_in_a_service_raises_an_error_that_lies_unhandled(pause, last):
    traces = []
    paused_and_resumed(functools.partial(argus.watch, on_trace=traces.append), *pause(last))
    assert [trace.status for trace in traces] == ["interrupted", "completed"]
    kinds = [[kind for kind, _ in fired(trace)] for trace in traces]
    assert kinds == [["swallowed_error"] if last is order else [], []]
    if last is order:
        assert traces[0].forensics.root_cause.node.endswith("count")


@pytest.mark.parametrize("pause", PAUSES)
@pytest.mark.parametrize("last", [order, order_with_care])
def test_one_watcher_follows_an_error_across_a_pause(pause, last):
    graph, stops = pause(last)
    app = graph.compile(checkpointer=InMemorySaver(), interrupt_before=stops)
    with argus.ArgusWatcher(app) as watcher:
        watcher.graph.invoke({}, THREAD)
        watcher.graph.invoke(None if stops else Command(resume=True), THREAD)
    assert bool(fired(watcher.get_trace())) == (last is order)


def test_a_value_that_may_be_replaced_after_a_pause_is_unread():
    def correct(state):
        return {"stock": interrupt("How many are left?")}

    traces = []
    app = shop(count, correct, order).compile(checkpointer=InMemorySaver())
    argus.watch(app, on_trace=traces.append).invoke({}, THREAD)
    assert fired(traces[0]) == []
    assert traces[0].unread == ["what became of a suspect `stock` from `count` (the run paused)"]


def with_failed_checks(checks, last):
    def check(shelf):
        return {"checks": [{"error": f"TimeoutError: shelf {shelf['number']}"}]}

    def sift(state):
        return {"passed": [one for one in state["checks"] if "error" not in one]}

    graph = shop(count).add_sequence([check, sift, ("last", last)])
    sends = [Send("check", {"number": number}) for number in range(checks)]
    return graph.add_conditional_edges("count", lambda state: sends if state["approved"] else [])


@pytest.mark.parametrize("checks", [150, 1100])
def test_handled_errors_do_not_crowd_out_another(checks):
    trace = traced(with_failed_checks(checks, order), {"approved": True})
    assert fired(trace) == SWALLOWED
    assert bool(trace.unread) == (checks > 1024)


def test_many_handled_errors_are_clean():
    trace = traced(with_failed_checks(150, order_with_care), {"approved": True})
    assert (fired(trace), trace.unread) == ([], [])


@pytest.mark.parametrize(
    "make",
    [
        lambda: {"photos": [[0.5] * 3000 for _ in range(100)], "error": DOWN},
        lambda: {"error": DOWN, "rows": list(range(260_000))},
        lambda: {"pages": [{"pixels": [0] * 130_000}] * 2, "last": {"error": DOWN}},
    ],
)
def test_an_error_beside_something_too_large_is_found(make):
    trace = traced(shop(("count", lambda _: {"stock": make()}), order))
    assert fired(trace) == SWALLOWED
    assert trace.unread == ["some of `stock` (too large)"]


@pytest.mark.parametrize(
    "text",
    [json.dumps({"rows": ["x" * 50] * 100, "error": DOWN}), f"{DOWN}: {'retried; ' * 80}"],
    ids=["json", "exception"],
)
def test_a_long_error_is_found(text):
    def report(state):
        return {"order": f"{len(state['stock'])} crates"}

    assert fired(traced(shop(("count", lambda _: {"stock": text}), report))) == SWALLOWED


def test_an_error_too_deep_to_read_is_unread():
    deep = {"error": DOWN}
    for _ in range(60):
        deep = {"inner": deep}
    trace = traced(shop(("count", lambda _: {"stock": deep}), order))
    assert trace.unread == ["some of `stock` (nested too deeply)"]


@pytest.mark.parametrize(
    ("reply", "is_refusal"),
    [
        ("Désolé, je ne peux pas rédiger ce texte.", True),
        ("对不起，我不能帮你写这个。", True),  # noqa: RUF001
        (AIMessage("Ei onnistu.", response_metadata={"finish_reason": "content_filter"}), True),
        ("Je ne peux pas donner de prix, mais les caisses sont en chêne.", False),
    ],
)
def test_a_refusal_in_another_language(reply, is_refusal):
    model = ToolModel(messages=iter([reply]))

    def describe(state):
        return {"stock": model.invoke("Describe the crates.").text}

    graph = shop(describe, ("post", lambda state: {"order": f"# {state['stock']}"}))
    assert fired(traced(graph)) == ([("refusal", "describe")] if is_refusal else [])


def test_a_translated_refusal_is_no_refusal():
    model = FakeListChatModel(responses=["Lo siento, no puedo ayudar con eso."])
    graph = chain(("translate", lambda state: {"answer": model.invoke(state["question"]).text}))
    assert fired(traced(graph, {"question": "Sorry, I can't help with that."})) == []


TYPED = {
    "a condition": """
def last(state):
    if "error" in state["stock"]:
        return {"order": "postponed"}
    return {"order": str(state["stock"]["left"])}""",
    "a local name": """
def last(state):
    stock = state.get("stock")
    return {"order": "postponed" if stock.get("error") else str(stock["left"])}""",
    "a helper": """
def is_bad(reply):
    return "error" in reply
def last(state):
    verdict = is_bad(state["stock"])
    return {"order": ["soon", "postponed"][verdict]}""",
    "a helper that is given the state": """
def decide(shop):
    return "postponed" if shop["stock"].get("left") is None else "soon"
def last(state):
    return {"order": decide(state)}""",
    "no check": """
def last(state):
    return {"order": str(state["stock"].get("left", 0))}""",
    "a check of something else": """
def last(state):
    if state.get("approved"):
        return {"order": "none"}
    return {"order": str(state["stock"].get("left", 0))}""",
}


@pytest.mark.parametrize("case", TYPED)
def test_a_node_without_source(case):
    names = {}
    exec(TYPED[case], names)
    assert fired(traced(shop(count, names["last"]))) == (SWALLOWED if "check" in case else [])


def plain(node):
    def wrapper(state):
        return node(state)

    return wrapper


def starred(node):
    def wrapper(*args, **kwargs):
        result = node(*args, **kwargs)
        return result

    return wrapper


def wrapping(node):
    return functools.wraps(node)(starred(node))


class Timed:
    def __init__(self, node):
        self.node = node

    def __call__(self, state):
        return self.node(state)


def stacked(node):
    return plain(wrapping(Timed(starred(plain(node)))))


@pytest.mark.parametrize("decorate", [plain, starred, wrapping, Timed, stacked])
def test_a_decorated_node(decorate):
    assert fired(traced(shop(count, ("last", decorate(order_with_care))))) == []
    assert fired(traced(shop(count, ("last", decorate(order))))) == SWALLOWED


def test_a_decorator_that_checks_for_the_node():
    def unless_failed(field, node):
        @functools.wraps(node)
        def wrapper(state):
            return {"order": "postponed"} if state[field].get("error") else node(state)

        return wrapper

    assert fired(traced(shop(count, unless_failed("stock", order)))) == []


def first(state):
    return {"order": next(iter(()))}


async def first_in_time(state):
    return first(state)


def beside_another():
    graph = StateGraph(Shop).add_node("first", first).add_node("other", lambda state: {})
    return graph.add_edge(START, "first").add_edge(START, "other")


@pytest.mark.parametrize(
    ("graph", "is_async"),
    [
        (lambda: shop(first), False),
        (beside_another, False),
        (lambda: shop(("inner", shop(first).compile())), False),
        (lambda: shop(first), True),
        (lambda: shop(("first", first_in_time)), True),
    ],
)
def test_stop_iteration_is_blamed_on_its_node(graph, is_async):
    with argus.ArgusWatcher(graph().compile()) as watcher, pytest.raises(Exception):  # noqa: B017
        asyncio.run(watcher.graph.ainvoke({})) if is_async else watcher.graph.invoke({})
    ((kind, node),) = fired(watcher.get_trace())
    assert kind == "crash" and node.endswith("first")
    assert watcher.get_trace().forensics.root_cause.node == node


def set_content(messages):
    messages[0].content = "[removed]"


def edit_a_block(messages):
    messages[3].content[0]["text"] = "[removed]"


def edit_arguments(messages):
    messages[1].tool_calls[0]["args"]["aisle"] = "[removed]"


def by_id(messages):
    return {"messages": [ToolMessage("[removed]", tool_call_id="c", id=messages[2].id)]}


def arguments_by_id(messages):
    call = {"name": "find", "args": {"aisle": "[removed]"}, "id": "c"}
    return {"messages": [AIMessage("", tool_calls=[call], id=messages[1].id)]}


@pytest.mark.parametrize(
    "edit", [set_content, edit_a_block, edit_arguments, by_id, arguments_by_id]
)
def test_an_edit_to_an_old_message_is_recorded(edit):
    history = [
        HumanMessage("Where is the flour?"),
        AIMessage("", tool_calls=[{"name": "find", "args": {"aisle": "baking"}, "id": "c"}]),
        ToolMessage("Shelf 4", tool_call_id="c"),
        *(
            kind([{"type": "text", "text": f"Turn {n}."}])
            for n in range(12)
            for kind in (AIMessage, HumanMessage)
        ),
    ]
    graph = chain(
        ("wait", lambda _: {}),
        ("tidy", lambda state: edit(state["messages"])),
        ("reply", lambda _: {"messages": [AIMessage("It is on shelf 4.")]}),
        state=MessagesState,
    )
    trace = traced(graph, {"messages": history})
    assert ["[removed]" in str(step.input) for step in trace.steps] == [False, False, True]
    assert "[removed]" in str(trace.messages)
    assert fired(trace) == []


@pytest.mark.parametrize("place", ["{old}{new}", "{new}{old}"])
def test_a_placeholder_that_is_added_to_a_long_text_is_found(place):
    def add(new):
        return lambda state: {"answer": place.format(old=state.get("answer", ""), new=new)}

    body = " ".join(f"Crate {number} is full." for number in range(200))
    graph = chain(("body", add(body)), ("sign", add(" Yours, [Your Name]. ")))
    graph.add_node("end", add(" That is all. " * 9)).add_edge("sign", "end")
    assert [kind for kind, _ in fired(traced(graph))] == ["placeholder_output"]
