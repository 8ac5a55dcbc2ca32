"""The user's own rules: `expect`, and `check --expect`."""

import json
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.tools import tool

import argus
from spans import trace
from support import ToolModel, chain, cli, cli_json, fine, traced

FIRST = {"call": "verify", "before": "ref*"}
SMALL = {"call": "refund", "arguments": {"amount": {"max": 100}}}


@tool
def verify(who: str) -> str:
    """Check who is asking."""
    trouble = {"nobody": "Error: the directory is down", "shy": "User rejected the tool call."}
    return trouble.get(who, "It is them.")


@tool
def refund(amount: str) -> str:
    """Pay back."""
    return f"Refunded {amount}."


def asks(*calls):
    each = [
        {"name": name, "args": arguments, "id": str(id(arguments))} for name, arguments in calls
    ]
    return AIMessage("", tool_calls=each)


def checks(who="Ada"):
    return "verify", {"who": who}


def pays(amount="5"):
    return "refund", {"amount": amount}


def run(replies, history=(), **options):
    agent = create_agent(ToolModel(messages=iter([*replies, "Goodbye."])), [verify, refund])
    return traced(agent.builder, {"messages": [*history, ("user", "Money back.")]}, **options)


def breaches(found):
    return [finding.message for finding in found.detections if finding.kind == "expectation"]


EARLY = "`refund` was called before `verify` had succeeded."
CASES = [
    (FIRST, [asks(checks()), asks(pays())], []),
    (FIRST, [asks(pays()), asks(checks())], [EARLY]),
    (FIRST, [asks(checks(), pays())], [EARLY]),
    (FIRST, [asks(checks("nobody")), asks(pays())], [EARLY]),
    (FIRST | {"graph": "other"}, [asks(pays())], []),
    ({"never": "REFUND"}, [asks(pays())], ["`refund` was called, and must never be."]),
    (
        {"call": "refund", "at_most": 1},
        [asks(pays("1")), asks(pays("2")), asks(pays("3"))],
        ["`refund` succeeded more often than the 1 allowed."],
    ),
    ({"call": "verify", "at_most": 1}, [asks(checks("nobody")), asks(checks())], []),
    (FIRST, [asks(checks("shy")), asks(pays())], [EARLY]),
    ({"never": "verify"}, [asks(checks("shy"))], []),
    (SMALL, [asks(pays("100"))], []),
    (
        SMALL,
        [asks(pays("$9"))],
        ['In a call of `refund`, `amount` is "$9", which is not a number.'],
    ),
    (
        {"call": "refund", "arguments": {"items.*.n": {"one_of": [1, 2]}}},
        [asks(("refund", {"amount": "5", "items": [{"n": 1}, {"n": 7}]}))],
        ["In a call of `refund`, `items.*.n` has 7, which is not one of the values allowed."],
    ),
    (SMALL, [asks(pays("250"))], ['In a call of `refund`, `amount` is "250", which is above 100.']),
]


@pytest.mark.parametrize(("rule", "replies", "expected"), CASES)
def test_a_rule_gives_the_same_while_recording_and_on_the_stored_run(rule, replies, expected):
    assert breaches(run(replies, expect=[rule])) == expected
    tried = cli_json("check", "--expect", json.dumps(rule))
    assert [found["message"] for one in tried for found in one["detections"]] == expected


@pytest.mark.parametrize(("result", "expected"), [("It is them.", []), ("Error: down", [EARLY])])
def test_a_success_in_an_earlier_turn_counts(result, expected):
    asked = asks(checks())
    answer = {"role": "tool", "content": result, "tool_call_id": asked.tool_calls[0]["id"]}
    history = [("user", "I am Ada."), asked, answer, ("ai", "Thank you.")]
    assert breaches(run([asks(pays())], history, expect=[FIRST, {"never": "verify"}])) == expected
    assert cli("check", "--expect", json.dumps(FIRST)).returncode == len(expected)


def test_a_scan_obeys_the_file_and_a_trial_counts_labels():
    Path("argus.yaml").write_text("expect:\n  - {never: drop_table}\n")
    Path("trace.json").write_text(json.dumps(trace([("drop_table", {"name": "a"}, "Dropped.")])))
    (scanned,) = cli_json("scan", "trace.json")
    assert scanned["forensics"]["root_cause"]["tool"] == "drop_table"
    cli_json("label", "last", "pass")
    tried = cli("check", "--expect", "{call: drop_table, arguments: {name: {one_of: [b]}}}")
    assert (
        tried.returncode,
        "0 had no alarm before, and 1 had the label pass" in tried.stderr,
    ) == (
        1,
        True,
    )


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"call": "refund"}, "`call` needs `before`"),
        ({"before": "refund"}, "needs `call` or `never`"),
        ({"never": "refund", "at_most": 1}, "goes only with `graph`"),
        ({"call": "refund", "atmost": 1}, "unknown field `atmost`"),
        ({"call": "refund", "arguments": {"amount": {}}}, "needs `min`"),
        ({"call": "refund", "arguments": {"amount": {"min": 5, "max": 0}}}, "above `max`"),
        ({"never": "refund, verify"}, "one rule for each tool"),
        ({"call": "refund", "at_most": "one"}, "at_most: invalid type"),
    ],
)
def test_a_rule_that_would_check_nothing_is_refused(rule, cause):
    with pytest.raises(argus.ConfigError, match=cause):
        argus.ArgusConfig(expect=[rule])
    refused = cli("check", "--expect", json.dumps(rule))
    assert refused.returncode == 2 and cause in refused.stderr


@pytest.mark.parametrize("validator", [lambda: True, lambda update, expected: True])
def test_a_validator_with_the_wrong_arguments_is_refused_at_once(validator):
    with pytest.raises(argus.ConfigError, match="must take one argument"):
        argus.ArgusWatcher(chain(fine), validators={"fine": validator})


@pytest.mark.parametrize(("who", "fires"), [("NO", False), ("DK", True)])
def test_a_bare_word_in_yaml_is_no_boolean(who, fires):
    rule = "{call: verify, arguments: {who: {one_of: [NO, SE]}}}"
    Path("argus.yaml").write_text(f"halt: no\nrules: {{refusal: off}}\nexpect: [{rule}]\n")
    found = run([asks(checks(who))]).detections
    assert any(it.kind == "expectation" for it in found) == fires
