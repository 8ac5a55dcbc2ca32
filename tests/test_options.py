"""What each option does, and where options come from."""

import time

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import RetryPolicy

import argus
from argus import ArgusConfig, ArgusWatcher, ConfigError
from support import ToolModel, chain, cli_json, fine, fired, traced, typo


def test_arguments_over_variables_over_the_file_over_defaults(project, monkeypatch):
    assert ArgusConfig().max_field_size == 50_000
    (project / "argus.yaml").write_text("max_field_size: 1\nstrict: true\nstore: kept\n")
    (project / "deep").mkdir()
    monkeypatch.chdir(project / "deep")
    assert (ArgusConfig().max_field_size, ArgusConfig().store) == (1, str(project / "kept"))
    monkeypatch.setenv("ARGUS_MAX_FIELD_SIZE", "2")
    monkeypatch.setenv("ARGUS_REDACT_KEYS", "pin, *.secret")
    monkeypatch.setenv("ARGUS_PORT", "tcp://10.0.0.1:80")
    assert (ArgusConfig().max_field_size, ArgusConfig().redact_keys) == (2, ["pin", "*.secret"])
    assert ArgusWatcher(config=ArgusConfig(max_field_size=3)).config.max_field_size == 3
    merged = ArgusWatcher(config=ArgusConfig(max_field_size=3), max_field_size=4).config
    assert (merged.max_field_size, merged.strict) == (4, True)


def test_redact_keys_add_up_from_every_level_of_the_repository(project, monkeypatch):
    (package := project / "repository/teams/billing").mkdir(parents=True)
    (project / "repository/.git").mkdir()
    (project / "argus.yaml").write_text("redact_keys: [outside]")
    (project / "repository/argus.yaml").write_text("redact_keys: [iban]\nstrict: true")
    (package / "argus.yaml").write_text("redact_keys: [pin, iban]")
    monkeypatch.chdir(package)
    monkeypatch.setenv("ARGUS_REDACT_KEYS", "ssn")
    assert sorted(ArgusConfig(redact_keys=[]).redact_keys) == ["iban", "pin", "ssn"]
    config = ArgusWatcher(config=ArgusConfig(redact_keys={"dob"}), redact_keys="cvv, tan").config
    assert sorted(config.redact_keys) == ["cvv", "dob", "iban", "pin", "ssn", "tan"]
    assert not config.strict
    (project / "repository/.git").rmdir()
    assert {"iban", "outside"} < set(ArgusConfig().redact_keys)


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfstrict: true\r\n\r\ninvestigate: always\r\n",
        b"# ours\n---\nstrict: Yes\ninvestigate: 'ALWAYS'\nhalt:\n",
    ],
)
def test_a_file_as_people_save_it(project, content):
    (project / "argus.yaml").write_bytes(content)
    assert (ArgusConfig().strict, ArgusConfig().investigate) == (True, "always")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("strcit: true", r"`strcit` in .*argus\.yaml; did you mean `strict`"),
        ("max_field_size: big", r"`max_field_size` in .*argus\.yaml must be a whole number"),
        ("strict: [", r"cannot read .*argus\.yaml.*line"),
        ("- strict", r"argus\.yaml: expected lines of `option: value`"),
    ],
)
def test_a_bad_file_names_the_key_and_the_place(project, content, message):
    (project / "argus.yaml").write_text(content)
    with pytest.raises(ConfigError, match=message):
        ArgusWatcher()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"redact_key": ["x"]}, "`redact_key` in the arguments; did you mean `redact_keys`"),
        ({"validator": {}}, "did you mean `validators`"),
        ({"max_field_size": -1}, "`max_field_size` in the arguments"),
        ({"node_timeout_ms": float("nan")}, "`node_timeout_ms` in the arguments"),
        ({"investigate": "often"}, '`investigate` .* or "always"'),
        ({"redact_keys": ["[oops"]}, "`redact_keys` .* globs"),
        ({"strict": object()}, "`strict` .* true or false"),
        ({"validators": {"fine": True}}, "must be a plain function"),
    ],
)
def test_a_bad_argument_names_the_key(options, message):
    with pytest.raises(ConfigError, match=message):
        ArgusWatcher(**options)


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("ARGUS_STRICT", "maybe")
    with pytest.raises(ConfigError, match="ARGUS_STRICT"):
        ArgusWatcher()


def test_watching_can_be_turned_off(monkeypatch):
    monkeypatch.setenv("ARGUS_ENABLED", "false")
    app = chain(typo).compile()
    assert argus.watch(app) is app
    assert traced(chain(typo)).steps == []


@pytest.mark.parametrize(
    ("update", "kind"),
    [
        ({"data": {"body": {"error": "no such account"}}}, "swallowed_error"),
        ({"data": {"status_code": 429}}, "rate_limit"),
        ({"numbers": []}, "empty_result"),
        ({"numbers": ["1", "2"]}, "wrong_type"),
    ],
)
def test_strict_fires_on_sight_and_raises_after_storing(update, kind):
    assert fired(traced(chain(("last", lambda _: update)))) == []
    with pytest.raises(argus.DetectionError) as raised:
        traced(chain(("last", lambda _: update)), strict=True)
    assert fired(raised.value.trace) == [(kind, "last")]
    assert cli_json("runs")[0]["id"] == raised.value.trace.id


def test_halt_stops_before_the_bad_value_is_used_and_is_not_retried():
    sent = []

    def fetch(state):
        return {"data": {"error": "upstream timed out"}}

    def send(state):
        sent.append(state["data"])

    graph = chain(fetch)
    graph.add_node(send, retry_policy=RetryPolicy(initial_interval=60))
    graph.add_edge("fetch", "send")
    config = {"configurable": {"thread_id": "1"}}
    with ArgusWatcher(graph, halt=True) as watcher, pytest.raises(argus.Halted) as raised:
        (app := graph.compile(checkpointer=InMemorySaver())).invoke({}, config)

    assert sent == []
    assert app.get_state(config).next == ("send",)
    assert raised.value.trace.forensics.root_cause.node == "fetch"
    assert [step.node for step in raised.value.trace.steps] == ["fetch"]
    assert watcher.get_trace().status == cli_json("runs")[0]["status"] == "halted"


def test_halt_raises_after_the_last_node_and_spares_a_healthy_run():
    with pytest.raises(argus.Halted, match="meant `answer`"):
        argus.watch(chain(typo), halt=True).invoke({})
    assert traced(chain(fine), halt=True).status == "completed"


def test_investigate():
    assert traced(chain(typo), investigate=False).forensics is None
    clean = traced(chain(fine), investigate="always").forensics
    assert (clean.root_cause.node, clean.chain) == (None, [])


def test_validators_by_node_by_field_and_for_every_node():
    def count(state):
        return {"numbers": [1, 2]}

    def meddle(update):
        update.clear()
        return True

    validators = {
        "fine": lambda update: (len(update["answer"]) > 50, "Answer too short"),
        "numbers": lambda numbers: numbers[5] > 0,
        "answer": lambda answer: answer.endswith("."),
        "*": meddle,
    }
    trace = traced(chain(count, fine), validators=validators)

    raising, short = trace.detections
    assert (raising.node, raising.field, raising.category) == ("count", "numbers", "custom")
    assert "IndexError" in raising.message
    assert (short.node, short.field) == ("fine", None) and "Answer too short" in short.message
    assert trace.steps[1].input == {"numbers": [1, 2]}


def test_a_node_wins_a_validator_key_that_is_also_a_field():
    seen = []
    traced(chain(("answer", fine)), validators={"answer": seen.append})
    assert seen == [{"answer": "Forty-two."}]


def test_a_validator_key_that_matches_nothing_is_an_error():
    with pytest.raises(ConfigError, match=r"`fnie`.*did you mean `fine`"):
        ArgusWatcher(chain(fine), validators={"fnie": bool})


def test_latency_is_a_warning():
    model = ToolModel(messages=iter(["Cached."]))

    def slow(state):
        time.sleep(0.02)

    def cached(state):
        return {"answer": model.invoke("Hi").text}

    [late] = traced(chain(slow), node_timeout_ms=10).detections
    assert (late.kind, late.category, late.severity) == ("near_timeout", "latency", "warning")
    trace = traced(chain(slow, cached), min_expected_ms=60_000, node_timeout_ms=60_000)
    assert fired(trace) == [("too_fast", "cached")]


def test_max_field_size_limits_what_is_stored_and_not_what_is_seen():
    letter = "Thank you for writing. " * 20 + "Regards, [Your Name]"
    graph = chain(("draft", lambda _: {"answer": letter, "data": ["word"] * 3 + ["x" * 90] * 9}))
    trace = traced(graph, max_field_size=100)
    update = cli_json("show", "last")[0]["steps"][0]["update"]

    assert fired(trace) == [("placeholder_output", "draft")]
    assert update["answer"] == letter[:100] + "[TRUNCATED: 380 more bytes]"
    assert update["data"][-1] == "[TRUNCATED: 8 more items]"


def test_persist_state_off_writes_nothing(project):
    assert len(traced(chain(typo), persist_state=False).steps) == 1
    assert [path.name for path in project.iterdir()] == ["pyproject.toml"]


@pytest.mark.parametrize(
    ("content", "message"),
    [("redact_keys: [*_pin]", "in quotes"), ("#" * 2**20 + "\n", "larger than 1 MB")],
    ids=["glob", "size"],
)
def test_a_file_that_cannot_be_read_names_the_cause(project, content, message):
    (project / "argus.yaml").write_text(content)
    with pytest.raises(argus.ConfigError, match=message):
        argus.ArgusConfig()
