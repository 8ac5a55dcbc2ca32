"""`agent_vitals`, as its users call it."""

import itertools
import json
import pickle
import random

import numpy
import pytest

from agent_vitals import (
    AgentVitals,
    ConfigurationError,
    RawSignals,
    SignalError,
    VitalsConfig,
    VitalsSnapshot,
    derive_stop_signals,
)
from agent_vitals.adapters import TelemetryAdapter

FIELDS = ("findings_count", "coverage_score", "total_tokens", "error_count")


def feed(rows, monitor=None, **settings):
    monitor = monitor or AgentVitals(config=VitalsConfig(**settings))
    return [monitor.step(**dict(zip(FIELDS, row, strict=True))) for row in rows]


def first_alarm(rows, **settings):
    return next((s.loop_index for s in feed(rows, **settings) if s.any_failure), None)


def healthy(steps=10):
    return [(2 * n, n / 25, 1000 * n, 0) for n in range(1, steps + 1)]


def then(change, steps=12):
    """A healthy start, and then `change` added on every step."""
    rows = healthy()
    for _ in range(steps):
        rows.append(tuple(a + b for a, b in zip(rows[-1], change, strict=True)))
    return rows


LOOP, STUCK = then((0, 0, 1000, 0)), then((1, 0.001, 1000, 0))
THRASH, BURN = then((0, 0, 1000, 2), 4), then((0, 0, 4000, 0), 4)


@pytest.mark.parametrize(
    ("rows", "fault", "trigger", "number"),
    [
        (LOOP, "loop", "findings_plateau", "12 steps"),
        (STUCK, "stuck", "coverage_stagnation", "0.005"),
        (THRASH, "thrash", "error_thrash", "8 errors"),
        (BURN, "runaway_cost", "burn_rate_anomaly", "16000 tokens"),
    ],
)
def test_an_alarm_says_why_and_clears(rows, fault, trigger, number):
    monitor = AgentVitals()
    snapshots = feed(rows, monitor)
    last = snapshots[-1]
    assert fault in derive_stop_signals(last).triggers()
    assert trigger in (last.loop_trigger, last.stuck_trigger)
    assert number in " ".join(last.reasons)
    assert last.health_state == "critical"
    assert not any(snapshot.any_failure for snapshot in snapshots[:10])

    found, covered, tokens, errors = rows[-1]
    recovery = [(found + n, covered + n / 25, tokens + 1000 * n, errors) for n in (1, 2, 3)]
    assert feed(recovery, monitor)[-1].health_state == "healthy"
    assert monitor.summary()[f"any_{fault}_detected"]


@pytest.mark.parametrize(
    ("rows", "setting"),
    [
        (LOOP, {"loop_consecutive_count": 8}),
        (STUCK, {"stuck_dm_threshold": 0.01}),
        (STUCK, {"stuck_cv_threshold": 0.0001}),
        (THRASH, {"thrash_error_threshold": 3}),
        (BURN, {"burn_rate_multiplier": 5}),
    ],
)
def test_each_threshold_has_an_effect(rows, setting):
    assert (first_alarm(rows, **setting) or 99) > first_alarm(rows)


def test_long_steady_work_and_a_finished_task_are_healthy():
    steady = [(n, n / 3000, 900 * n, n // 40) for n in range(1, 3000)]
    finished = [(3000, 1.0, 900 * n, 75) for n in range(3000, 3050)]
    monitor = AgentVitals()
    assert not any(snapshot.any_failure for snapshot in feed(steady + finished, monitor))
    assert (len(monitor.history), monitor.summary()["total_steps"]) == (1000, 3049)


def test_counts_per_call_raise_no_false_alarm():
    dice = random.Random(7)
    rows = [(dice.randint(1, 5), dice.random(), dice.randint(400, 3000), 0) for _ in range(500)]
    assert first_alarm(rows) is None


COSTS = {
    "level": lambda dice, n: 700,
    "noisy": lambda dice, n: dice.randint(500, 900),
    "growing": lambda dice, n: 900 + 50 * n + 700 * (n // 7),
}


def calls(cost, fault, seed):
    """Forty calls' own counts, with the coverage so far. A fault begins at the sixteenth."""
    dice, covered = random.Random(seed), 0.0
    for n in range(40):
        found, spent, errors = dice.randint(1, 5), COSTS[cost](dice, n), 0
        if fault is None or n < 15:
            covered += 0.02
        elif fault != "stuck":
            found = 0
            spent *= 12 if fault == "runaway_cost" else 1
            errors = 3 - n % 3 if fault == "thrash" else 0
        yield found, covered, spent, errors


@pytest.mark.parametrize("cost", COSTS)
@pytest.mark.parametrize("fault", [None, "loop", "stuck", "thrash", "runaway_cost"])
def test_counts_per_call_get_the_verdict_of_their_sums(cost, fault):
    def verdict(rows):
        snapshots = feed(rows)
        assert not any(snapshot.any_failure for snapshot in snapshots[:15])
        return derive_stop_signals(snapshots[-1]).triggers(), snapshots[-1].reasons

    for seed in range(20):
        rows = list(calls(cost, fault, seed))
        sums = itertools.accumulate(
            rows, lambda a, b: (a[0] + b[0], b[1], a[2] + b[2], a[3] + b[3])
        )
        triggers, _ = expected = verdict(sums)
        assert fault in triggers if fault else not triggers
        assert verdict(rows) == expected


def test_a_restart_is_not_taken_for_counts_per_call():
    assert first_alarm(healthy(8) * 4) is None
    assert feed(healthy(8) * 2 + LOOP)[-1].loop_detected


def test_findings_that_waver_while_tokens_add_up_are_a_loop():
    rows = healthy() + [(18 + n % 3, 0.4, 11_000 + 1000 * n, 0) for n in range(60)]
    assert all(snapshot.loop_detected for snapshot in feed(rows)[15:])


@pytest.mark.parametrize("coverage", [0.95, 0.98, 1.0])
def test_a_finished_task_may_wind_up_but_not_spend_on_and_on(coverage):
    work = [(n, coverage * (n / 8), 600 * n, 0) for n in range(1, 9)]
    assert first_alarm(work + [work[-1]] * 200) is None
    spending = feed(work + [(8, coverage, 600 * n, 0) for n in range(9, 69)])
    assert not any(snapshot.any_failure for snapshot in spending[:28])
    assert spending[-1].reasons[0] == "loop: no new findings and no more coverage in 60 steps"


def test_repeated_output_is_a_loop_at_the_similarity_threshold():
    def last(threshold):
        monitor = AgentVitals(config=VitalsConfig(loop_similarity_threshold=threshold))
        text = "I will now search the archive again for the missing quarterly report, take"
        signals = RawSignals(findings_count=1, coverage_score=0.2, total_tokens=9, error_count=0)
        return [monitor.step_from_signals(signals, output_text=f"{text} {n}") for n in range(3)][-1]

    assert last(0.8).loop_trigger == "content_similarity"
    assert not last(0.99).any_failure


@pytest.mark.parametrize(("sources", "expected"), [(lambda n: 2, True), (lambda n: 2 * n, False)])
def test_findings_that_outrun_their_sources(sources, expected):
    monitor = AgentVitals()
    for row in healthy():
        last = monitor.step(**dict(zip(FIELDS, row, strict=True)), sources_count=sources(row[0]))
    assert last.confabulation_detected is expected


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("findings_count", -1),
        ("total_tokens", float("nan")),
        ("coverage_score", 1.5),
        ("coverage_score", float("nan")),
        ("error_count", "3"),
    ],
)
def test_a_bad_signal_is_named_and_changes_nothing(field, value):
    monitor = AgentVitals()
    with pytest.raises(SignalError, match=field):
        monitor.step(**dict.fromkeys(FIELDS, 0) | {field: value})
    assert (monitor.history, monitor.loop_index) == ([], 0)


def test_numpy_scalars_and_adapters():
    row = numpy.int64(5), numpy.float32(0.5), numpy.uint32(1200), numpy.float64(0)
    state = {"cumulative_outputs": 5, "coverage_score": 0.5, "cumulative_tokens": 1200}
    adapted = AgentVitals(adapter=TelemetryAdapter()).step_from_state(state)
    assert feed([row])[0].signals == adapted.signals


def test_snapshots_are_immutable_and_travel():
    snapshot = feed(BURN)[-1]
    with pytest.raises(AttributeError):
        snapshot.loop_index = 0
    assert pickle.loads(pickle.dumps(snapshot)) == snapshot
    assert VitalsSnapshot.model_validate_json(snapshot.model_dump_json()) == snapshot
    assert VitalsSnapshot(**snapshot.model_dump()) == snapshot
    assert json.loads(snapshot.model_dump_json())["signals"]["total_tokens"] == 26000


def test_variables_override_yaml(project, monkeypatch):
    path = project / "thresholds.yaml"
    path.write_bytes(b"\xef\xbb\xbfloop_consecutive_count: 7\r\n\r\nburn_rate_multiplier: 3\r\n")
    monkeypatch.setenv("VITALS_BURN_RATE_MULTIPLIER", "4")
    config = AgentVitals.from_yaml(str(path)).config
    assert (config.loop_consecutive_count, config.burn_rate_multiplier) == (7, 4)
    path.write_text("loop_consecutive_count: 0")
    with pytest.raises(ConfigurationError, match=r"thresholds\.yaml.*loop_consecutive_count"):
        AgentVitals.from_yaml(path)


@pytest.mark.parametrize(
    "row",
    [
        pytest.param(
            lambda n: (3 * min(n, 15), 0.02 * n, 1000 * n + 2000 * max(0, n - 15), 0),
            id="research-then-writing",
        ),
        pytest.param(lambda n: (n // 2, 0.04 * (n // 2), 400 * n * n, 0), id="growing-context"),
        pytest.param(lambda n: (2 * n, n // 10 * 0.2, 1000 * n, 0), id="milestones"),
        pytest.param(lambda n: (n, 0.6 if n == 6 else 0.01 * n, 1000 * n, 0), id="one-spike"),
        pytest.param(
            lambda n: (n // 2, 0.04 * (n // 2), 1000 * n, (n + 1) // 2), id="fail-then-fix"
        ),
    ],
)
def test_healthy_shapes_of_work(row):
    assert first_alarm(map(row, range(1, 45))) is None


def test_a_finished_task_can_still_burn_and_thrash():
    rows = [(5, 1.0, 1000 * n + 50_000 * max(0, n - 5), 3 * max(0, n - 5)) for n in range(1, 10)]
    assert derive_stop_signals(feed(rows)[-1]).triggers() == ("stuck", "thrash", "runaway_cost")


def test_a_copied_monitor_carries_on():
    monitor = AgentVitals()
    feed(LOOP[:-1], monitor)
    copied = pickle.loads(pickle.dumps(monitor))
    assert (copied.history, copied.summary()) == (monitor.history, monitor.summary())
    assert feed(LOOP[-1:], copied)[0].reasons == feed(LOOP[-1:], monitor)[0].reasons
