"""Diagnosis from files, with no cluster."""

import json
import resource
import subprocess
import threading
from pathlib import Path

import pytest

from services import BINARY
from services.kube import job, thing, workload

LONG_AGO = "2026-01-01T00:00:00Z"
BROKEN = thing("a.example.test/v1", "Widget", "w", status={"phase": "Failed"})


def scan(full, *objects, flags=()):
    for made in objects:
        made["metadata"].setdefault("creationTimestamp", LONG_AGO)
        if made["kind"] not in ("Node", "Namespace"):
            made["metadata"]["namespace"] = "shop"
    Path("all.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
    found = full.json("k8s", "scan", "--from", "all.json", *flags)
    return {it["key"]: it["forensics"]["root_cause"]["explanation"] for it in found}


def owned(made, owner):
    reference = {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "uid": "u"}
    made["metadata"]["ownerReferences"] = [
        reference | {"name": owner["metadata"]["name"], "controller": True}
    ]
    return made


def pod(name="app", node="one", **status):
    spec = workload()["spec"]["template"]["spec"] | {"nodeName": node, "restartPolicy": "Never"}
    return thing("v1", "Pod", name, {"app": "app"}, spec=spec, status={"phase": "Running"} | status)


def node(**spec):
    ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": "2026-01-01T00:20:00Z"}
    return thing("v1", "Node", "one", spec=spec, status={"conditions": [ready]})


@pytest.mark.parametrize(
    ("status", "fires"),
    [
        ({"phase": "Failed"}, True),
        ({"applicationState": {"state": "FAILED"}}, True),
        ({"health": "red"}, True),
        ({"conditions": [{"type": "Deployed", "status": "False", "reason": "InstallError"}]}, True),
        ({"phase": "Running", "lastUpdate": {"state": "failed"}}, False),
        ({"state": "NoError"}, False),
        ({"phase": "FailoverComplete"}, False),
    ],
)
def test_a_custom_resources_own_word(full, status, fires):
    assert bool(scan(full, thing("a.example.test/v1", "Widget", "w", status=status))) == fires


@pytest.mark.parametrize("phase", ["Active", "Terminating"])
def test_only_a_stuck_deletion_is_a_fault_in_a_namespace_that_is_being_deleted(full, phase):
    stuck = thing("v1", "ConfigMap", "held")
    stuck["metadata"] |= {"deletionTimestamp": LONG_AGO, "finalizers": ["a.example.test/hold"]}
    namespace = thing("v1", "Namespace", "shop", status={"phase": phase})
    found = scan(full, namespace, BROKEN, stuck, node())
    assert set(found) == {"ConfigMap shop/held", *["Widget shop/w"] * (phase == "Active")}


@pytest.mark.parametrize("is_cordoned", [True, False])
def test_a_budget_is_a_fault_once_it_blocks_a_drain(full, is_cordoned):
    budget = thing(
        "policy/v1",
        "PodDisruptionBudget",
        "all",
        spec={"minAvailable": 1, "selector": {"matchLabels": {"app": "app"}}},
        status={"disruptionsAllowed": 0, "currentHealthy": 1, "expectedPods": 1},
    )
    found = scan(full, budget, pod(), node(unschedulable=is_cordoned))
    assert list(found) == ["PodDisruptionBudget shop/all"] * is_cordoned


@pytest.mark.parametrize("has_ended", [True, False])
def test_a_sidecar_blocks_a_cron_job_and_a_long_run_does_not(full, has_ended):
    spec = {"schedule": "*/5 * * * *", "concurrencyPolicy": "Forbid"}
    status = {"active": [{"name": "app"}], "lastScheduleTime": LONG_AGO}
    cron = thing("batch/v1", "CronJob", "nightly", spec=spec, status=status)
    running = {"ready": True, "state": {"running": {"startedAt": LONG_AGO}}}
    ended = {"state": {"terminated": {"exitCode": 0, "finishedAt": LONG_AGO}}}
    states = [{"name": "main", **(ended if has_ended else running)}, {"name": "proxy", **running}]
    worker = owned(
        pod(containerStatuses=states), run := owned(job() | {"status": {"active": 1}}, cron)
    )
    worker["spec"]["containers"].append({"name": "proxy"})
    said = scan(full, cron, run, worker, node()).values()
    assert ["proxy keeps the pod running" in it for it in said] == [True] * has_ended


def test_the_victims_of_a_cordoned_node_are_one_incident(full):
    why = {"type": "PodScheduled", "status": "False", "message": "1 node(s) were unschedulable."}
    waiting = [pod(name, "", phase="Pending", conditions=[why]) for name in ("a", "b")]
    assert list(scan(full, *waiting, node(unschedulable=True))) == ["Node one"]


def test_only_critical_faults_are_printed_if_asked(full):
    assert scan(full, BROKEN, flags=["--severity", "critical", "-A", "-o", "json"]) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_as_editors_save_it_and_a_secret_is_skipped(full, encoding):
    secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstatus: {phase: Failed}\n"
    widget = "apiVersion: a.b/v1\nkind: Widget\nmetadata:\n  name: w\nstatus:\n  phase: Failed\n"
    text = f"---\n{secret}\n---\n\n{widget}---\n".replace("\n", "\r\n")
    Path("ALL.YAML").write_bytes(text.encode(encoding))
    assert [it["key"] for it in full.json("k8s", "scan", "--from", ".")] == ["Widget w"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"kind": "Secret",\n"data": "hunter2', "breaks off"),
        ("data: [hunter2\nkind: }", "neither JSON nor YAML"),
        ("apiVersion: v1\nitems:\n- kind: Pod\n", "cut off"),
        ("", "holds no object"),
        (json.dumps(workload()), "holds no object as a cluster gives it"),
        ('{"argus": {"snapshot": 2}}', "upgrade Argus"),
    ],
)
def test_a_file_that_cannot_be_judged_is_never_healthy(full, text, said):
    Path("dump").write_text(text)
    done = full.run("k8s", "scan", "--from", "dump")
    assert (done.returncode, said in done.stderr, "hunter2" in done.stderr) == (2, True, False)


def test_more_kinds_than_open_files(full, serve):
    """A scripted server, since a real one takes minutes to install so many."""
    groups = {"apps": ["Deployment"], "batch": ["Job"], "discovery.k8s.io": ["EndpointSlice"]}
    groups |= {"": ["Pod"], "many.example.test": [f"Kind{number}" for number in range(1200)]}
    over = threading.Event()

    def held_open():
        over.wait(60)
        yield b""

    def respond(request):
        path = request.path.split("?")[0].strip("/").split("/")
        if "watch=true" in request.path:
            return 200, {}, held_open()
        if path == ["apis"]:
            return {
                "groups": [
                    {"preferredVersion": {"groupVersion": f"{it}/v1"}} for it in groups if it
                ]
            }
        if path[-1] != "v1":
            return {
                "apiVersion": "v1",
                "kind": "List",
                "metadata": {"resourceVersion": "1"},
                "items": [],
            }
        kinds = groups[path[1] if path[0] == "apis" else ""]
        listed = [
            {"kind": it, "name": f"{it.lower()}s", "verbs": ["list", "watch"]} for it in kinds
        ]
        return {"groupVersion": "/".join(path[1:]), "resources": listed}

    config = {
        "clusters": [{"name": "it", "cluster": {"server": serve(respond).url}}],
        "contexts": [{"name": "it", "context": {"cluster": "it"}}],
        "current-context": "it",
    }
    Path("config").write_text(json.dumps(config))
    done = subprocess.run(
        [BINARY, "k8s", "scan", "--kubeconfig", "config"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (1024, 1024)),
        capture_output=True,
        text=True,
    )
    over.set()
    assert done.stderr.splitlines()[-1] == "0 incidents in it, across 1204 kinds"
