"""Real agents: the same verdict from every source, behind any middleware, on the tool at fault."""

import json
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, PIIMiddleware, ToolRetryMiddleware
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

import argus
from stories import ASK, STORIES, as_agent, as_spans, as_transcript
from support import ToolModel, cli, cli_json, script, stored_bytes


def alarms(run):
    return [(d["kind"], d["tool"]) for d in run["detections"] if d["severity"] != "info"]


def played(agent, request=ASK, **options):
    with argus.ArgusWatcher(**options) as watcher:
        watcher.watch(agent).invoke({"messages": [request]})
    return watcher.get_trace()


def scanned(document):
    Path("input.json").write_text(json.dumps(document))
    return cli_json("scan", "input.json")[0]


@pytest.mark.parametrize("name", STORIES)
def test_a_story_is_judged_alike_from_every_source(name):
    story = STORIES[name]
    runs = [
        played(as_agent(story), story.request).to_dict(),
        scanned(as_transcript(story)),
        scanned(as_spans(story)),
    ]
    expected = [story.alarm] if story.alarm else []
    assert [alarms(run) for run in runs] == [expected] * len(runs)
    blamed = [run["forensics"] and run["forensics"]["root_cause"]["tool"] for run in runs]
    assert blamed == [story.alarm and story.alarm[1]] * len(runs)


MIDDLEWARE = """
    import sys
    from langchain.agents import middleware as stock
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command
    from stories import STORIES, as_agent

    for name, story in STORIES.items():
        layers = [
            stock.HumanInTheLoopMiddleware({"book_berth": True}),
            stock.ModelCallLimitMiddleware(run_limit=20),
            stock.ToolCallLimitMiddleware(run_limit=20),
            stock.PIIMiddleware("email", apply_to_output=True, apply_to_tool_results=True),
        ]
        agent = as_agent(
            story, name=name, middleware=layers * int(sys.argv[1]), checkpointer=InMemorySaver()
        )
        config = {"configurable": {"thread_id": name}}
        result = agent.invoke({"messages": [story.request]}, config)
        while "__interrupt__" in result:
            result = agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), config)
"""


def test_stock_middlewares_change_no_alarm_and_no_root_cause():
    def verdicts(has_middleware):
        found = {name: [] for name in STORIES}
        for run in cli_json("run", script(MIDDLEWARE), has_middleware):
            if cause := run["forensics"] and run["forensics"]["root_cause"]:
                place = [cause[key] for key in ("node", "tool", "agent", "location")]
                found[run["graph"]].append((alarms(run), place))
        return found

    plain = verdicts(0)
    assert {name for name in plain if plain[name]} == {n for n in STORIES if STORIES[n].alarm}
    assert verdicts(1) == plain


def test_a_bad_fix_behind_middleware_does_not_replay_as_fixed():
    def agent(name):
        layers = [ModelCallLimitMiddleware(run_limit=9), PIIMiddleware("email")]
        return as_agent(STORIES[name], middleware=layers)

    trace = played(agent("ignored failure"))
    assert argus.replay(trace, agent("ignored failure")).replay.verdict == "still failing"
    assert argus.replay(trace, agent("healthy")).replay.verdict == "fixed"


def test_no_verdict_depends_on_the_name_of_the_agent():
    runs = [played(as_agent(STORIES["ignored failure"], name=n)) for n in ("support", "code_fixer")]
    assert [alarms(run.to_dict()) for run in runs] == [[("tool_failure", "book_berth")]] * 2


def test_a_sub_agents_tool_is_blamed_through_its_caller():
    inner = as_agent(STORIES["ignored failure"], name="clerk")

    @tool
    def ask_clerk(task: str) -> str:
        """Have the clerk do a task."""
        return inner.invoke({"messages": [task]})["messages"][-1].text

    call = {"name": "ask_clerk", "args": {"task": ASK}, "id": "outer"}
    replies = [AIMessage("", tool_calls=[call]), AIMessage("Berth BR-20417 is booked.")]
    trace = played(create_agent(ToolModel(messages=iter(replies)), [ask_clerk], name="desk"))

    cause = trace.forensics.root_cause
    assert alarms(trace.to_dict()) == [("tool_failure", "book_berth")]
    assert (cause.tool, cause.agent) == ("book_berth", "clerk")
    assert cause.location.startswith(str(Path(__file__).with_name("stories.py")))


def test_ignore_can_name_a_tool():
    story = STORIES["ignored failure"]
    assert played(as_agent(story), ignore=[{"tool": "book_*"}]).forensics is None
    assert played(as_agent(story), ignore=[{"tool": "find_*"}]).forensics is not None


def test_show_prints_the_conversation_around_the_cause():
    played(as_agent(STORIES["ignored failure"]))
    shown = cli("show").stdout
    assert "The booking service is unavailable" in shown and "I have booked berth" in shown


@pytest.mark.parametrize("source", ["graph", "transcript", "spans"])
def test_without_record_content_a_run_is_judged_and_its_words_are_not_stored(source, monkeypatch):
    monkeypatch.setenv("ARGUS_RECORD_CONTENT", "false")
    story = STORIES["ignored failure"]
    if source == "graph":
        run = played(as_agent(story, system_prompt="You work for the harbour master.")).to_dict()
    else:
        run = scanned(as_transcript(story) if source == "transcript" else as_spans(story))
    assert alarms(run) == [story.alarm]
    for words in (story.request, story.answer, "harbour master"):
        assert words.encode() not in stored_bytes()


def test_without_record_content_a_prompt_still_marks_a_secret_and_hides_no_name(monkeypatch):
    monkeypatch.setenv("ARGUS_RECORD_CONTENT", "false")
    function = {"name": "cancel_berth", "arguments": json.dumps({"code": "tide-4471-gull"})}
    scanned(
        [
            {"role": "system", "content": "Sign in with password=tide-4471-gull when asked."},
            {"role": "user", "content": "cancel"},
            {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]},
            {"role": "tool", "tool_call_id": "1", "content": "Done"},
        ]
    )
    assert b"cancel_berth" in stored_bytes()
    assert b"tide-4471-gull" not in stored_bytes()


def test_a_block_of_an_unknown_type_does_not_hide_the_error_beside_it():
    blocks = [
        {"type": "text", "text": "Error: the chart service timed out"},
        {"type": "image", "data": "QUJD" * 40},
        {"type": "resource_link", "uri": "chart://7"},
    ]
    function = {"name": "get_depth", "arguments": "{}"}
    run = scanned(
        [
            {"role": "user", "content": "How deep is the channel?"},
            {"role": "assistant", "tool_calls": [{"id": "1", "function": function}]},
            {"role": "tool", "tool_call_id": "1", "content": blocks},
            {"role": "assistant", "content": "The channel is 14 metres deep."},
        ]
    )
    assert [finding["kind"] for finding in run["detections"]] == ["tool_failure"]
    assert b"QUJDQUJD" not in stored_bytes()


def test_a_frameworks_retries_are_one_failure_and_no_loop():
    @tool
    def book_berth():
        """Books it."""
        raise ConnectionError("the harbour office is down")

    ask = AIMessage("", tool_calls=[{"name": "book_berth", "args": {}, "id": "1"}])
    model = ToolModel(messages=iter([ask, AIMessage("Your berth has been booked.")]))
    agent = create_agent(model, [book_berth], middleware=[ToolRetryMiddleware(initial_delay=0)])
    with argus.ArgusWatcher(agent) as watcher:
        watcher.graph.invoke({"messages": ["Book me a berth."]})
    found = [finding for finding in watcher.get_trace().detections if finding.severity != "info"]
    assert [(finding.kind, finding.tool) for finding in found] == [("tool_failure", "book_berth")]
