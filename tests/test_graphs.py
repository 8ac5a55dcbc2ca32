"""Every program in graphs/: the verdict, the root cause, and that watching changed nothing.

The programs and their labels were written by a model.
"""

import dataclasses
import importlib.util
import re
import sys

import pytest
from langchain_core.messages import BaseMessage
from langgraph.types import Interrupt
from pydantic import BaseModel

import argus
from support import ROOT, assert_snapshot, cli_json, fired

PROGRAMS = sorted((ROOT / "tests/graphs").glob("*.py"))
# Faults that leave no sign which Argus can tell from a healthy run.
MISSED = {"bad_blood_bank_except_pass"}


def load(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    sys.modules[path.stem] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def without_ids(value):
    if isinstance(value, Interrupt):
        return without_ids(value.value)
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        skip = "id" if isinstance(value, BaseMessage) else None
        return type(value).__name__, {
            k: without_ids(v) for k, v in vars(value).items() if k != skip
        }
    if isinstance(value, dict):
        return {key: without_ids(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [without_ids(item) for item in value]
    return repr(value)


def outcome(program, graph):
    try:
        return without_ids(program.run(graph.compile(**getattr(program, "COMPILE", dict)())))
    except Exception as error:
        return type(error).__name__, str(error)


def watched(path, **options):
    program = load(path)
    graph = program.build()
    watcher = argus.ArgusWatcher(graph, **options)
    return outcome(program, graph), watcher.finalize()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_program(path):
    program = load(path)
    plain = outcome(program, program.build())
    result, trace = watched(path, persist_state=False)

    assert result == plain
    assert trace.steps
    if not program.EXPECT["faulty"] or path.stem in MISSED:
        assert fired(trace) == []
        assert trace.forensics is None
        return
    assert fired(trace)
    cause = trace.forensics.root_cause
    if program.EXPECT["root_cause"]:
        assert cause.node.rpartition("/")[2] == program.EXPECT["root_cause"]
    # A node with no function of the user's has no place.
    assert cause.location is None or cause.location.startswith(f"{path}:")
    assert trace.forensics.chain[0].step == cause.step
    assert trace.steps[cause.step].node == cause.node


@pytest.mark.filterwarnings("ignore")
def test_each_alarm_reads_as_it_did_and_each_rule_has_a_case():
    lines, kinds = [], set()
    for path in (path for path in PROGRAMS if path.stem.startswith("bad_")):
        trace = watched(path, persist_state=False)[1]
        lines.append(path.stem)
        for found in (found for found in trace.detections if found.severity != "info"):
            kinds.add(found.kind)
            lines.append(f"  {found.kind} at `{found.node}`: {found.message}")
        if cause := trace.forensics and trace.forensics.root_cause:
            lines.append(f"  cause: `{cause.tool or cause.node}`")
    assert_snapshot("alarms.txt", re.sub(r"0x[0-9a-f]+", "0x", "\n".join([*lines, ""])))

    in_rust = {path.stem for path in (ROOT / "argus-watch/tests/conversations").glob("*.txt")}
    with_options = {"near_timeout", "too_fast", "validator", "over_budget", "semantic_judge"}
    of_vitals = {f"vitals_{fault}" for fault in ("loop", "stuck", "thrash", "runaway_cost")}
    of_vitals |= {"vitals_confabulation", "token_burn"}
    listed = {rule["kind"] for rule in cli_json("detectors") if "k8s" not in rule["kind"]}
    assert listed - kinds - in_rust == with_options | of_vitals
