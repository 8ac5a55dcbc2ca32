"""The model judge, against a scripted server."""

import threading
from typing import TypedDict

import pytest

import argus
from scripted import completion
from support import ROOT, chain, cli, fine, fired, traced, typo

PASS = {"reason": "It fits.", "verdict": "pass"}
FAIL = {"reason": "The sum is not forty-two.", "verdict": "fail"}


def judging(verdict):
    def respond(request):
        if b"explanation" in request.body:
            return completion({"explanation": "The node made it up."})
        return completion(verdict(request))

    return respond


def second(state):
    return {"data": "More text."}


def test_the_full_example_of_every_option(model):
    class State(TypedDict, total=False):
        token: str
        summary: str

    def summarize(state):
        return {"summary": f"All is well with {state['token']}."}

    server, graph = model(judging(lambda _: PASS)), chain(summarize, state=State)
    watcher = argus.ArgusWatcher(
        graph,
        semantic_judge=True,
        judge_model="gpt-4o-mini",
        strict=True,
        record_http=True,
        redact_keys={"api_key", "token"},
        validators={"summarize": lambda o: (len(o.get("summary", "")) > 10, "Summary too short")},
    )
    graph.compile().invoke({"token": "tok-90210"})
    assert watcher.finalize().review == argus.Review(
        "gpt-4o-mini", None, 1, None, argus.Usage(30, 5)
    )
    (request,) = server.requests
    assert request.json["model"] == "gpt-4o-mini"
    assert b"All is well" in request.body
    assert b"90210" not in request.body


def test_steps_are_judged_side_by_side_and_an_objection_is_a_warning(model):
    together = threading.Barrier(2, timeout=20)
    model(judging(lambda r: (together.wait(), FAIL if b"`fine`" in r.body else PASS)[1]))
    trace = traced(chain(fine, second), semantic_judge=True)
    assert [(d.kind, d.node, d.severity) for d in trace.detections] == [
        ("semantic_judge", "fine", "warning")
    ]
    assert trace.forensics.root_cause.node == "fine"
    assert (trace.review.explanation, trace.review.usage.input_tokens) == (
        "The node made it up.",
        90,
    )
    assert "The opinion of the model gpt-4o\n  The node made it up." in cli("show").stdout


def test_calls_and_their_size_are_capped(model):
    def large(state):
        return {"data": ["word " * 2000] * 100}

    server = model(judging(lambda _: FAIL))
    trace = traced(
        chain(fine, second, large),
        semantic_judge=True,
        judge_max_calls=2,
        rules={"semantic_judge": "off"},
    )
    assert fired(trace) == []
    assert "judged only 2 of 3 steps" in trace.summary
    assert [len(request.body) < 20_000 for request in server.requests] == [True, True]


def test_a_model_is_used_only_when_asked_for(model, monkeypatch):
    server = model(judging(lambda _: PASS))
    assert traced(chain(typo)).review is None
    assert traced(chain(fine), judge_model="small").review is None
    assert server.requests == []
    explained = traced(chain(typo), judge_model="small")
    assert explained.review.explanation == "The node made it up."
    assert "anser" in explained.forensics.root_cause.explanation
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(argus.ConfigError, match="OPENAI_API_KEY"):
        argus.ArgusWatcher(semantic_judge=True)


@pytest.mark.parametrize(
    "respond",
    [
        None,
        lambda _: (429, {"retry-after": "600"}, b""),
        lambda _: threading.Event().wait(5),
        lambda _: completion("Bananas!"),
        lambda _: completion({"reason": "", "verdict": "maybe"}),
    ],
    ids=["down", "limited", "slow", "prose", "no verdict"],
)
def test_a_failing_model_leaves_the_result_standing_with_a_note(model, respond):
    server = model(respond)
    if respond is None:
        server.stop()
    options = {"semantic_judge": True, "judge_timeout_ms": 300}
    clean = traced(chain(fine), strict=True, **options)
    assert fired(clean) == []
    assert "judged only 0 of 1 steps" in clean.summary
    assert "judged only 0 of 1 steps" in cli("check").stdout
    assert fired(traced(chain(typo), **options)) == [("unknown_field", "typo")]


def test_the_judges_own_calls_are_not_recorded_as_the_agents(model, monkeypatch):
    server = model(judging(lambda _: PASS))
    monkeypatch.setenv("ARGUS_JUDGE_MODEL", "small")
    cli("run", str(ROOT / "examples/support_agent.py"))
    assert server.requests
    assert len(argus.runs()) == 1
