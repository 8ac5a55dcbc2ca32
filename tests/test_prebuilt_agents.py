"""The habits of supervisors, swarms and deep agents raise no alarm, and hide no real fault."""

import asyncio
import uuid
from functools import partial
from unittest.mock import patch

import pytest
from deepagents import create_deep_agent
from langchain.agents import create_agent
from langchain.agents.middleware import TodoListMiddleware
from langchain_core.messages import AIMessage
from langchain_core.tools import ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.managed import IsLastStep, RemainingSteps
from langgraph.prebuilt import create_react_agent
from langgraph.types import Command
from langgraph_supervisor import create_supervisor
from langgraph_supervisor.handoff import create_forward_message_tool
from langgraph_swarm import create_handoff_tool, create_swarm

import argus
from support import ToolModel, chain, fired, traced

pytestmark = pytest.mark.filterwarnings("ignore:create_react_agent")

DONE = "I have refunded order A-1042."
THREAD = {"configurable": {"thread_id": "t"}}
REFUND = "refund_order", {"order": "A-1042"}
STOCK = "get_stock", {"plant": "fern"}


def model(*replies):
    """A reply is a text, a call as `(name, arguments)`, or a list of calls."""

    def message(reply):
        if isinstance(reply, str):
            return AIMessage(reply)
        calls = reply if isinstance(reply, list) else [reply]
        calls = [{"name": name, "args": args, "id": uuid.uuid4().hex} for name, args in calls]
        return AIMessage("", tool_calls=calls)

    return ToolModel(messages=map(message, replies))


def to(agent):
    return f"transfer_to_{agent}", {}


def user(text="Please refund order A-1042, and see if you have a fern."):
    return {"messages": [("user", text)]}


def refund_tool(fails):
    @tool
    def refund_order(order: str) -> str:
        """Refund an order."""
        if fails:
            raise ToolException("the payment gateway is down")
        return f"Refunded 30 euros for {order}."

    refund_order.handle_tool_error = True
    return refund_order


@tool
def get_stock(plant: str) -> str:
    """Look a plant up."""
    return f"3 of {plant} in aisle 4"


def workers(refund, create=create_agent):
    return [
        create(model(REFUND, DONE), [refund], name="billing"),
        create(model(STOCK, "Ferns are in aisle 4."), [get_stock], name="shop"),
    ]


def supervisor(refund, script=None, create=create_agent, **options):
    script = script or [to("shop"), to("billing"), DONE]
    graph = create_supervisor(workers(refund, create), model=model(*script), **options)
    return graph.compile(), [user()]


def parallel_handoffs(refund):
    """Only the first version of the agent runs its calls in one step, and merges their handoffs."""
    merging = partial(create_react_agent, version="v1")
    with patch("langgraph_supervisor.supervisor.create_react_agent", merging):
        return supervisor(refund, **PARALLEL)


def nested_supervisors(refund):
    script = model(to("shop"), to("billing"), DONE)
    team = create_supervisor(workers(refund), model=script, supervisor_name="lead")
    top = create_supervisor([team.compile(name="team")], model=model(to("team"), DONE))
    return top.compile(), [user()]


def swarm(refund, create=create_agent):
    front = model(to("billing"), STOCK, "Ferns are in aisle 4.", to("billing"), "Goodbye!")
    billing = model("Which order is it?", to("front"), REFUND, DONE, to("front"))
    agents = [
        create(front, [get_stock, create_handoff_tool(agent_name="billing")], name="front"),
        create(billing, [refund, create_handoff_tool(agent_name="front")], name="billing"),
    ]
    app = create_swarm(agents, default_active_agent="front").compile(checkpointer=InMemorySaver())
    turns = "I want a refund.", "First, do you have a fern?", "Refund order A-1042.", "Bye."
    return app, list(map(user, turns))


def deep(refund, script, answers=(), **options):
    app = create_deep_agent(
        model(*script, DONE),
        [refund, get_stock],
        middleware=[TodoListMiddleware()],
        checkpointer=InMemorySaver(),
        **options,
    )
    return app, [user(), *(Command(resume={"decisions": [answer]}) for answer in answers)]


def delegating(refund, script, **options):
    scripts = {"billing": model(REFUND, DONE), "shop": model(STOCK, "Ferns are in aisle 4.")}
    subagents = [
        {"name": name, "description": name, "system_prompt": "Help.", "model": script}
        for name, script in scripts.items()
    ]
    return deep(refund, script, subagents=subagents, **options)


def todos(*statuses):
    jobs = zip(["Look for a fern", "Refund the order"], statuses, strict=False)
    return "write_todos", {"todos": [{"content": job, "status": now} for job, now in jobs]}


def delegate(agent, job):
    return "task", {"subagent_type": agent, "description": job}


def edit(old, new):
    return "edit_file", {"file_path": "/notes.md", "old_string": old, "new_string": new}


READ = "read_file", {"file_path": "/notes.md"}
WRITE = "write_file", {"file_path": "/notes.md", "content": "Order A-1042: open\n"}
LS = "ls", {"path": "/"}
SEARCHES = [("glob", {"pattern": "*.md"}), ("grep", {"pattern": "A-1042"})]
TASKS = [delegate("shop", "Look for a fern."), delegate("billing", "Refund order A-1042.")]
PLAN = [todos("in_progress", "pending"), STOCK, todos("completed", "in_progress"), REFUND]
APPROVAL = {"interrupt_on": {"refund_order": True}, "answers": [{"type": "approve"}]}
PARALLEL = {"script": [[to("shop"), to("billing")], DONE], "parallel_tool_calls": True}

TEAMS = {
    "last message": supervisor,
    "full history": partial(supervisor, output_mode="full_history"),
    "react workers": partial(supervisor, create=create_react_agent),
    "no handoff back": partial(supervisor, add_handoff_back_messages=False),
    "no handoff messages": partial(supervisor, add_handoff_messages=False),
    "parallel handoffs": parallel_handoffs,
    "forwarded": partial(
        supervisor,
        script=[to("billing"), ("forward_message", {"from_agent": "billing"})],
        tools=[create_forward_message_tool()],
    ),
    "nested": nested_supervisors,
    "swarm": swarm,
    "react swarm": partial(swarm, create=create_react_agent),
    "todos": partial(deep, script=[*PLAN, todos("completed", "completed")]),
    "files": partial(deep, script=[WRITE, READ, REFUND, edit("open", "closed"), SEARCHES, READ]),
    "empty folder": partial(deep, script=[LS, WRITE, REFUND]),
    "missing file": partial(deep, script=[READ, WRITE, REFUND]),
    "edit put right": partial(
        deep, script=[WRITE, REFUND, edit("Open", "closed"), READ, edit("open", "closed")]
    ),
    "parallel sub-agents": partial(delegating, script=[TASKS]),
    "approval": partial(deep, script=[REFUND], **APPROVAL),
    "approval in a sub-agent": partial(delegating, script=TASKS[1:], **APPROVAL),
}


# Each team is run healthy in one way and faulty in the other, which halves the time.
CASES = [pytest.param(team, n % 2, id=name) for n, (name, team) in enumerate(TEAMS.items())]


def alarms_of(team, is_async, fails):
    app, inputs = team(refund_tool(fails))
    traces = []
    app = argus.watch(app, on_trace=traces.append)
    for given in inputs:
        asyncio.run(app.ainvoke(given, THREAD)) if is_async else app.invoke(given, THREAD)
    assert argus.flush(30)
    assert (len(traces), traces[-1].status) == (len(inputs), "completed")
    return [found for trace in traces for found in trace.detections if found.severity != "info"]


@pytest.mark.parametrize(("team", "is_async"), CASES)
def test_a_healthy_run_raises_no_alarm(team, is_async):
    assert [(found.kind, found.message) for found in alarms_of(team, is_async, fails=False)] == []


# A run that resumes inside a sub-agent learns of the request late, and takes it for a new turn.
@pytest.mark.parametrize(("team", "is_async"), [c for c in CASES if "approval in" not in c.id])
def test_a_failure_called_a_success_raises_one_alarm(team, is_async):
    alarms = alarms_of(team, not is_async, fails=True)
    assert [(found.kind, found.tool) for found in alarms] == [("tool_failure", "refund_order")]


def test_a_failed_edit_called_a_success_raises_an_alarm():
    script = model(WRITE, edit("Open", "closed"), "I have edited /notes.md: the order is closed.")
    with argus.ArgusWatcher(create_deep_agent(script)) as watcher:
        watcher.graph.invoke(user("Note order A-1042 in /notes.md, then mark it closed."))
    assert fired(watcher.get_trace()) == [("tool_failure", "tools")]


class Managed(MessagesState):
    remaining_steps: RemainingSteps
    is_last_step: IsLastStep
    count: int


def reads(state):
    return {"count": 0 if state["is_last_step"] else state["remaining_steps"]}


def gets(state):
    return {"count": 0 if state.get("is_last_step") else state.get("remaining_steps", 0)}


def returns_all(state):
    return {**state, "count": 1}


@pytest.mark.parametrize("is_nested", [False, True])
@pytest.mark.parametrize("node", [reads, gets, returns_all])
def test_managed_values_are_fields(node, is_nested):
    graph = chain(node, ("again", node), state=Managed)
    if is_nested:
        graph = chain(("inner", graph.compile()), state=Managed)
    assert fired(traced(graph, user())) == []


def test_a_router_may_count_the_remaining_steps():
    graph = StateGraph(Managed)
    graph.add_node("work", lambda state: {"count": state.get("count", 0) + 1})
    graph.add_edge(START, "work")
    graph.add_conditional_edges("work", lambda s: "work" if s["remaining_steps"] > 2 else [])
    assert fired(traced(graph, user(), {"recursion_limit": 8})) == []
