"""Approved changes in place, and every reason not to make one."""

import random
import sqlite3
import time
from contextlib import closing

import pytest

from services import rewrite, until
from services.kube import probe, service, thing, workload


@pytest.fixture
def waiting(full, kube, watch):
    """An incident whose plan corrects a selector. No agent is running."""
    kube.apply(workload(), service(selects="ap"))
    agent = watch()
    incident = full.incident(stage="approve")
    agent.kill()
    return incident


def selector(kube):
    return kube.get("service/app")["spec"]["selector"]["app"]


def refusal(full):
    return full.incident(application=lambda attempt: attempt and attempt["refusal"])["application"][
        "refusal"
    ]


def test_a_fix_is_approved_applied_validated_audited_and_undone(full, kube, watch, waiting):
    shown = full.run("incidents", "show", waiting["id"]).stdout
    assert all(
        part in shown
        for part in (
            "correct_selector",
            "medium, reversible",
            '-   "ap"',
            '+   "app"',
            "k8s_no_endpoints",
        )
    )
    assert "--plan" in full.run("incidents", "approve", waiting["id"], "--reason", "r").stderr
    assert (
        "not the incident's current plan"
        in full.run("incidents", "approve", waiting["id"], "--plan", "00", "--reason", "r").stderr
    )
    full.approve(waiting)
    # A change of status alone does not make a plan stale.
    kube.patch(
        "service/app",
        {
            "status": {
                "conditions": [
                    {
                        "type": "Seen",
                        "status": "True",
                        "reason": "R",
                        "message": "",
                        "lastTransitionTime": "2026-01-01T00:00:00Z",
                    }
                ]
            }
        },
        "--subresource=status",
    )
    watch("--allow-writes")
    full.incident(resolution="fixed")
    assert selector(kube) == "app" and len(kube.writes()) == 1

    [undo] = full.json("incidents", "undo", waiting["id"], "--reason", "wrong after all")
    assert selector(kube) == "app"
    full.approve(undo)
    until(lambda: selector(kube) == "ap")
    actions = [record["entry"]["action"] for record in full.json("audit", "export")]
    assert actions[:6] == ["approve", "claim", "apply", "resolve", "undo", "approve"]
    assert full.run("audit", "verify").returncode == 0
    with closing(sqlite3.connect(".argus/runs/argus.db")) as database, database:
        database.execute("UPDATE audit SET record = replace(record, 'wrong after all', 'fine')")
    assert full.json("audit", "verify")[0]["broken_at"] == 5


def test_nothing_is_written_without_the_flag(full, kube, watch, waiting):
    full.approve(waiting)
    watch()
    full.incident(history=lambda all: "--allow-writes" in all[-1]["message"])
    assert not kube.writes()


def tamper(kube, incident):
    rewrite(
        incident, lambda stored: stored["recommendation"]["plan"]["changes"][0].update(new="other")
    )


def edit(kube, _):
    kube.patch("service/app", {"spec": {"sessionAffinity": "ClientIP"}})


def recreate(kube, _):
    kube("delete", "service/app")
    kube.apply(service(selects="ap"))


def forbid(kube, _):
    rules = [
        {
            "apiGroups": [""],
            "apiVersions": ["v1"],
            "operations": ["UPDATE"],
            "resources": ["services"],
        }
    ]
    api, name = "admissionregistration.k8s.io/v1", kube.namespace
    only_here = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}}}
    kube.apply(
        thing(
            api,
            "ValidatingAdmissionPolicy",
            name,
            spec={
                "matchConstraints": {"resourceRules": rules},
                "validations": [{"expression": "false", "message": "frozen for the holidays"}],
            },
        ),
        thing(
            api,
            "ValidatingAdmissionPolicyBinding",
            name,
            spec={"policyName": name, "validationActions": ["Deny"], "matchResources": only_here},
        ),
    )
    time.sleep(3)


@pytest.mark.parametrize(
    ("meddle", "why"),
    [
        (tamper, "signature"),
        (edit, "has been edited"),
        (recreate, "deleted and made again"),
        (forbid, "rejected the rehearsal"),
    ],
)
def test_a_plan_is_refused(full, kube, watch, waiting, meddle, why):
    full.approve(waiting)
    meddle(kube, waiting)
    watch("--allow-writes")
    assert why in refusal(full)
    assert selector(kube) == "ap" and not kube.writes()


def test_an_approval_is_used_once(full, kube, watch, waiting):
    approved = full.approve(waiting)
    with closing(sqlite3.connect(".argus/runs/argus.db")) as database, database:
        database.execute("INSERT INTO spent_nonces VALUES (?)", [approved["approval"]["nonce"]])
    watch("--allow-writes")
    assert "used already" in refusal(full) and not kube.writes()


def test_a_reverted_fix_reopens_the_incident(full, kube, watch, waiting):
    full.approve(waiting)
    watch("--allow-writes", grace="60s")
    full.incident(stage="validate")
    kube.apply(service(selects="ap"))
    reopened = full.incident(stage="approve")
    assert any("did not hold" in entry["message"] for entry in reopened["history"])
    assert len(kube.writes()) == 1


def test_killing_the_agent_neither_loses_a_change_nor_repeats_it(full, kube, watch, waiting):
    full.approve(waiting)
    moments = random.Random(1)
    for _ in range(8):
        agent = watch("--allow-writes", grace="60s")
        deadline = time.monotonic() + 5
        while (
            not full.json("incidents", "show", waiting["id"])[0]["application"]
            and time.monotonic() < deadline
        ):
            pass
        time.sleep(moments.random() / 50)
        agent.kill()
    # As if it had died just after the write, before it could say so.
    rewrite(
        waiting,
        lambda stored: (
            stored.update(stage="apply"),
            stored["application"].update(applied_at=None),
        ),
    )
    watch("--allow-writes")
    full.incident(resolution="fixed")
    assert len(kube.writes()) == 1


def test_a_change_that_may_have_been_made_is_not_called_a_refusal(full, kube, watch, waiting):
    nonce = full.approve(waiting)["approval"]["nonce"]
    # As if an agent had died just after its write, and someone had then changed the field again.
    rewrite(waiting, lambda stored: stored.update(application={"nonce": nonce}))
    kube.patch("service/app", {"spec": {"selector": {"app": "apq"}}})
    watch("--allow-writes")
    attempt = full.incident(application=lambda tried: tried and tried["doubt"])["application"]
    assert "has been edited" in attempt["doubt"] and not attempt["refusal"]
    actions = [record["entry"]["action"] for record in full.json("audit", "export")]
    assert actions == ["approve", "unknown"]


def test_a_stateful_set_needs_its_stuck_pod_replaced(full, kube, watch):
    kube.apply(workload(kind="StatefulSet", readinessProbe=probe(9000)))
    kube("wait", "pod/app-0", "--for=create")
    kube.apply(workload(kind="StatefulSet", readinessProbe=probe()))
    watch("--allow-writes")
    incident = full.incident(stage="approve")
    assert [incident["recommendation"]["plan"][key] for key in ("action", "reversibility")] == [
        "replace_pod",
        "irreversible",
    ]
    full.approve(incident)
    full.incident(resolution="fixed")
    assert kube.get("statefulset/app")["status"]["readyReplicas"] == 1


def test_a_stateful_sets_fix_needs_one_approval(full, kube, watch):
    kube.apply(workload(kind="StatefulSet", readinessProbe=probe(9000)))
    watch("--allow-writes")
    full.approve(full.incident(stage="approve"))
    full.incident(resolution="fixed")
    actions = [record["entry"]["action"] for record in full.json("audit", "export")]
    assert (actions.count("approve"), [write["verb"] for write in kube.writes()]) == (
        1,
        ["patch", "delete"],
    )


def test_an_undo_that_has_been_overtaken_says_so(full, kube, watch, waiting):
    full.approve(waiting)
    watch("--allow-writes")
    full.incident(resolution="fixed")
    kube.apply(workload("next"))
    kube("rollout", "status", "deployment/next")
    kube.apply(service(selects="next"))
    [undo] = full.json("incidents", "undo", waiting["id"], "--reason", "r")
    assert undo["recommendation"]["plan"]["summary"].endswith("`spec.selector.app` back to ap.")
    ended = full.incident(id=waiting["id"], resolution="fixed")
    assert "can no longer be undone" in ended["history"][-1]["message"]
    again = full.run("incidents", "undo", waiting["id"], "--reason", "r")
    assert "can no longer be undone" in again.stderr


def test_an_undo_is_made_again_after_an_unrelated_edit(full, kube, watch, waiting):
    full.approve(waiting)
    watch("--allow-writes")
    full.incident(resolution="fixed")
    edit(kube, waiting)
    full.approve(full.json("incidents", "undo", waiting["id"], "--reason", "r")[0])
    assert "has been edited" in refusal(full)
    full.approve(full.incident(stage="approve"))
    until(lambda: selector(kube) == "ap")
