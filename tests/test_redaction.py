"""A redacted value is in no byte of the store, wherever it recurs."""

import json
import os
import urllib.parse

import pytest
from langchain_core.messages import AIMessage
from pydantic import BaseModel, SecretStr

import argus
from support import chain, fine, fired, stored_bytes, traced

SECRET = 'Tr0ub4dor&3/horse "battery" staple-and-a-long-tail-of-more-words'


def everything(project, trace, capsys):
    """The trace, the notice, the store's files, and its runs uncompressed."""
    folder = project / ".argus/runs"
    assert stored_bytes()
    parts = [stored_bytes(), *(path.read_bytes() for path in folder.iterdir())]
    return b"".join(parts).decode("latin-1") + json.dumps(trace.to_dict()) + capsys.readouterr().err


class Account(BaseModel):
    number: int


def by_url(state):
    raise ConnectionError("GET https://example.com/?k=" + urllib.parse.quote_plus(SECRET))


def by_repr(state):
    raise ValueError(f"bad state {state!r} {json.dumps(state['data'])}")


def by_pydantic(state):
    Account(number=SECRET)  # The message quotes both ends, with the middle left out.


def by_cut_quote(state):
    return {"data": {"error": "x " * 42 + SECRET}, "numbers": SECRET}


def by_message_and_key(state):
    return {"data": [AIMessage(f"Log in with {SECRET.upper()}"), {SECRET: 1}]}


@pytest.mark.parametrize("leak", [by_url, by_repr, by_pydantic, by_cut_quote, by_message_and_key])
def test_a_secret_is_gone_wherever_it_recurs(project, capsys, leak):
    def early(state):
        return {"question": f"before any key marks it: {SECRET}"}

    def load(state):
        return {"data": {"users": [{"Login": {"PassPhrase": SECRET}}]}}

    graph = chain(early, load, leak, fine)
    with argus.ArgusWatcher(graph, redact_keys={"login.passphrase"}) as watcher:
        graph.compile().batch([{}], {"metadata": {"note": SECRET}}, return_exceptions=True)
    trace = watcher.get_trace()

    assert trace.steps[1].update["data"]["users"] == [{"Login": {"PassPhrase": "[REDACTED]"}}]
    stored = everything(project, trace, capsys).lower()
    assert "before any key marks it: [redacted]" in stored
    assert not [part for part in ("tr0ub4dor", "battery", "more-words") if part in stored]


def test_globs_match_at_any_depth_and_leave_the_rest():
    data = {"secret": "one-1", "db": {"secret": 4242, "host": "local"}, "x_token": ["three-3"]}
    trace = traced(
        chain(fine), {"data": data, "numbers": [4242, 1]}, redact_keys=["*.secret", "*_token"]
    )
    hidden = "[REDACTED]"
    assert trace.steps[0].input == {
        "data": {"secret": hidden, "db": {"secret": hidden, "host": "local"}, "x_token": hidden},
        "numbers": [hidden, 1],
    }


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("use sk-proj-" + "a1" * 12 + " now", "use [REDACTED] now"),
        ("AKIA" + "A1" * 8, "[REDACTED]"),
        ("Authorization: Bearer " + "t0" * 10, "Authorization: Bearer [REDACTED]"),
        ("postgres://app:hunter22@db/shop", "postgres://app:[REDACTED]@db/shop"),
        ('{"api_key": "plain", "n": 1}', '{"api_key": "[REDACTED]", "n": 1}'),
        ("/v1?access_token=abc&page=2", "/v1?access_token=[REDACTED]&page=2"),
        (
            "/v1?token=t0t0t0&X-Amz-Signature=ab12",
            "/v1?token=[REDACTED]&X-Amz-Signature=[REDACTED]",
        ),
        ("/v1?page_token=p2 and token=word", "/v1?page_token=p2 and token=word"),
        ("curl -s -u app:hunter22 shop", "curl -s -u app:[REDACTED] shop"),
        ("docker run -u 1000:1000 shop", "docker run -u 1000:1000 shop"),
        ("Cookie: sid=a1b2; csrf=c3d4\nHost: shop", "Cookie: [REDACTED]\nHost: shop"),
        ("a risk-assessment-for-the-board", "a risk-assessment-for-the-board"),
        ("Your password: choose a long one.", "Your password: choose a long one."),
    ],
)
def test_well_known_credentials_are_redacted_by_default(text, stored):
    assert traced(chain(fine), {"question": text}).steps[0].input["question"] == stored


def test_a_cut_never_leaves_half_a_secret():
    state = {"question": "x" * 95 + SECRET + "y" * 50, "data": {"pin": SECRET}}
    trace = traced(chain(fine), state, redact_keys=["pin"], max_field_size=100)
    assert trace.steps[0].input["question"] == "x" * 95 + "[REDACTED][TRUNCATED: 50 more bytes]"


HIDDEN = "hunter2-and-then-some"


class Client:
    def __init__(self):
        self._api_key = HIDDEN


class Open(BaseModel, extra="allow"):
    pass


@pytest.mark.parametrize(
    "given",
    [
        {"input": {"data": SecretStr(HIDDEN)}},
        {"input": {"data": Client()}},
        {"input": {"data": Open(password=HIDDEN)}},
        {"input": {"data": {"accessToken": HIDDEN}}},
        {"input": {"data": [("Authorization", HIDDEN)]}},
        {"input": {"data": json.dumps({"login": {"pin": HIDDEN}})}},
        {"input": {"data": f"https://example.com/?api_key={HIDDEN}"}},
        {"input": {}, "config": {"configurable": {"db_password": HIDDEN}}},
        {"input": {}, "context": Client()},
    ],
)
def test_a_secret_is_known_wherever_it_is_kept(project, capsys, given):
    graph = chain(("quote", lambda state: {"answer": f"Refused: {HIDDEN} is wrong"}))
    with argus.ArgusWatcher(graph, redact_keys=["login.pin"]) as watcher:
        graph.compile().invoke(**given)
    assert watcher.get_trace().steps[0].update == {"answer": "Refused: [REDACTED] is wrong"}
    assert "hunter2" not in everything(project, watcher.get_trace(), capsys)


def test_a_local_variable_that_an_exception_quotes_is_redacted():
    def connect(state):
        password = HIDDEN
        raise ConnectionError(f"refused for {password}")

    graph = chain(connect)
    with argus.ArgusWatcher(graph) as watcher, pytest.raises(ConnectionError):
        graph.compile().invoke({})
    assert watcher.get_trace().steps[0].error["message"] == "refused for [REDACTED]"


def test_an_inner_watcher_keeps_its_keys_and_validators():
    inner = argus.watch(chain(fine), redact_keys=["question"], validators={"fine": lambda _: False})
    trace = traced(chain(("outer", lambda state: inner.invoke(state))), {"question": HIDDEN})
    assert trace.steps[0].input == {"question": "[REDACTED]"}
    assert fired(trace) == [("validator", "outer/fine")]


def test_a_secret_variable_is_redacted_though_it_was_set_after_the_watcher(monkeypatch):
    def quote(state):
        monkeypatch.setenv("BILLING_TOKEN", HIDDEN)
        monkeypatch.setenv("DB_PASSWORD", "postgres")
        return {"answer": f"postgres refused {HIDDEN}"}

    assert traced(chain(quote)).steps[0].update == {"answer": "postgres refused [REDACTED]"}


def buried(record):
    for _ in range(60):
        record = {"inner": record}
    return record


@pytest.mark.parametrize(
    "hide",
    [
        lambda record: {**record, "samples": [0.25] * 260_000},
        lambda record: [*[0] * 260_000, record],
        lambda record: [*[0] * 260_000, json.dumps(record)],
        lambda record: {**dict.fromkeys(range(250_001)), **record},
        buried,
    ],
    ids=["beside", "in a list", "in a text", "in a dict", "deep"],
)
def test_a_secret_in_what_a_limit_leaves_out_is_still_known(hide):
    key, pin = "q8Zr41LwPx", "48151623"
    graph = chain(
        ("load", lambda _: {"data": hide({"api_key": key, "pin": pin})}),
        ("tell", lambda _: {"data": None, "answer": f"Tried {key} and {pin}."}),
    )
    trace = traced(graph, redact_keys=["pin"])
    assert trace.steps[1].update["answer"] == "Tried [REDACTED] and [REDACTED]."


def test_a_variable_that_only_the_second_watcher_sees_is_a_secret(project, monkeypatch, capsys):
    traced(chain(fine))
    monkeypatch.setenv("BILLING_TOKEN", "b1ll1ng-c0de-4471")

    def use_and_forget(state):
        return {"answer": f"Paid with {os.environ.pop('BILLING_TOKEN')}."}

    assert "b1ll1ng" not in everything(project, traced(chain(use_and_forget)), capsys)
