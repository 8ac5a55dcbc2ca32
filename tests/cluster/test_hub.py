"""Agents that dial out to a server, and the chart that runs one."""

import json
import shutil
import time
from pathlib import Path

import httpx
import pytest

from reports import reseal
from services import BINARY, free_port, need, output, program, until
from services.kube import IMAGE, Kube, probe, service, thing, workload
from spans import crashed
from support import ROOT

PACE = ["--sustain", "3s", "--grace", "3s"]


@pytest.fixture
def other(kube, tmp_path_factory):
    """The same namespace, in a second real cluster."""
    second = Kube.start(tmp_path_factory.mktemp("second"))
    yield second.within(kube.namespace)
    second.control("down")


def agent(full, hub, kube, name, can="ingest,execute", *flags):
    token = full.token(f"agent of {name}", can, "--cluster", name)
    return full.start(
        "k8s",
        "watch",
        *kube.flags,
        *PACE,
        "--allow-writes",
        "--hub",
        hub.url,
        "--cluster",
        name,
        "--store",
        f"own-{name}",
        *flags,
        ARGUS_TOKEN=token,
    )


def test_two_clusters_have_two_incidents_and_the_fix_lands_in_one(full, kube, other, serve):
    Path("argus.yaml").write_text(f"webhook: {(hook := serve(lambda _: {})).url}")
    hub = full.serve(port=(port := free_port()))
    for name, place in {"east": kube, "west": other}.items():
        place.apply(workload(), service(selects="ap"))
        agent(full, hub, place, name)
    east, west = (full.incident("--cluster", name, stage="approve") for name in ("east", "west"))
    remote = ["--store", hub.url]
    executor, approver = (
        full.token("robot", "view,execute"),
        full.token("ada", "view,approve", "--cluster", "east"),
    )
    digest = west["recommendation"]["plan"]["digest"]
    for token, why in [
        (executor, "lacks the capability `approve`"),
        (approver, "no incident matches"),
    ]:
        assert (
            why
            in full.run(
                "incidents",
                "approve",
                west["id"],
                "--plan",
                digest,
                "--reason",
                "r",
                *remote,
                ARGUS_TOKEN=token,
            ).stderr
        )
    full.approve(east, *remote, ARGUS_TOKEN=approver)
    full.incident(id=east["id"], resolution="fixed")
    assert [place.get("service/app")["spec"]["selector"]["app"] for place in (kube, other)] == [
        "app",
        "ap",
    ]
    assert [record["entry"]["actor"] for record in full.json("audit", "export")][:2] == [
        "ada",
        "agent of east",
    ]
    until(lambda: len(hook.requests) >= 5)

    # A fault that comes and goes while the hub is down is still on record, once.
    hub.process.kill()
    kube.apply(service("brief", "nothing"))
    time.sleep(14)
    kube("delete", "service/brief")
    full.serve(port=port)
    full.incident(subject=lambda subject: subject["name"] == "brief", resolution="recovered")
    assert len(full.json("incidents", "list", "--all")) == 3
    keys = [request.json["key"] for request in hook.requests]
    assert len(keys) == len(set(keys))

    # An Application in one cluster owns a workload in the other.
    kube.define("argoproj.io", "Application")
    spec = {"source": {"repoURL": "https://git.example/shop"}, "destination": {"name": "west"}}
    other(
        "annotate",
        "service/app",
        f"argocd.argoproj.io/tracking-id=shop:/Service:{kube.namespace}/app",
    )
    full.incident(
        id=west["id"], recommendation=lambda advice: "cannot be seen" in advice["reasons"][0]
    )
    kube.apply(thing("argoproj.io/v1", "Application", "shop", spec=spec))
    full.incident(
        id=west["id"],
        recommendation=lambda advice: "git.example/shop" in advice["reasons"][-1],
        seconds=120,
    )


def test_an_agent_trusts_only_its_pinned_key_and_shows_when_it_is_gone(full, kube, serve):
    Path("argus.yaml").write_text(f"webhook: {(hook := serve(lambda _: {})).url}")
    hub, stranger = full.serve(), full.serve("--store", "stranger")
    kube.apply(workload(), service(selects="ap"))
    running = agent(full, hub, kube, "east", "ingest,execute", "--hub-key", stranger.key)
    full.approve(full.incident(stage="approve"))
    assert "another key" in full.incident(application=bool)["application"]["refusal"]
    assert not kube.writes()
    running.kill()
    full.incident(in_sight=False)
    until(lambda: [request for request in hook.requests if request.json["event"] == "sight_lost"])
    assert "out of sight" in hub.get("/incidents").text
    full.json("incidents", "retire", "east", "--reason", "it is shut down")
    assert (hub.get("/api/v1/agents").json(), full.json("incidents", "list")) == ([], [])


def test_a_plan_for_another_cluster_is_refused(full, kube, serve):
    """Between the agent and its hub is a proxy that hands on another cluster's approved plan."""
    hub = full.serve()
    kube.apply(workload(), service(selects="ap"))

    def relay(request):
        body = request.body
        if request.path.endswith("/reports"):
            body = body.replace(request.json["cluster_id"].encode(), b"another-cluster")
            report = json.loads(body)
            for fault in report["faults"]:
                reseal(fault["recommendation"]["plan"])
            body = json.dumps(report).encode()
        answer = hub.request(
            request.method, request.path, content=body, headers={"content-type": "application/json"}
        )
        return answer.status_code, {}, answer.content

    full.start(
        "k8s",
        "watch",
        *kube.flags,
        *PACE,
        "--allow-writes",
        "--hub",
        serve(relay).url,
        "--cluster",
        "east",
        "--hub-key",
        hub.key,
    )
    full.approve(full.incident(stage="approve"))
    assert (
        "another-cluster, which is not this one"
        in full.incident(application=bool)["application"]["refusal"]
    )
    assert not kube.writes()


def test_a_failed_run_and_its_workloads_incident_point_to_each_other(full, kube, watch):
    kube.apply(workload(readinessProbe=probe(9000)))
    hub = full.serve()
    watch()
    incident = full.incident(stage="approve")
    for pod in ("app-5d9c7b-x2k4p", "app-admin-5d9c7b-x2k4p"):
        httpx.post(
            f"{hub.url}/v1/traces",
            json=crashed(resource={"k8s.namespace.name": kube.namespace, "k8s.pod.name": pod}),
        )
    [run] = hub.get(f"/api/v1/incidents/{incident['id']}/runs").json()
    assert (
        incident["id"]
        in hub.get(f"/api/v1/runs/{run['id']}").json()["forensics"]["root_cause"]["explanation"]
    )
    assert f'href="/incidents/{incident["id"]}"' in hub.get(f"/runs/{run['id']}").text
    assert f'href="/runs/{run["id"]}"' in hub.get(f"/incidents/{incident['id']}").text


def test_the_chart_runs_the_agent_under_its_own_rights(full, kube, tmp_path):
    """No image can be built here, so the binary and its C library are mounted into busybox."""
    need(kube.folder, "a cluster that the tests started")
    chart, helm = (
        ROOT / "deploy/chart",
        [program("helm"), "--kubeconfig", kube.config, "-n", kube.namespace],
    )
    output(
        *helm, "lint", "--strict", chart, "--set", "cluster=c,server.enabled=true,server.secret=s"
    )
    (folder := tmp_path / "bin").mkdir(mode=0o755)
    shutil.copy(BINARY, folder)
    mounts = {
        "/usr/local/bin": str(folder),
        "/lib": "/lib",
        "/lib64": "/lib64",
        "/etc/ssl": "/etc/ssl",
    }
    values = {
        "image": IMAGE,
        "cluster": "prod",
        "agent": {"sustain": "3s", "grace": "3s", "namespace": kube.namespace, "storage": ""},
        "extraVolumes": [
            {"name": f"v{n}", "hostPath": {"path": path}} for n, path in enumerate(mounts.values())
        ],
        "extraVolumeMounts": [
            {"name": f"v{n}", "mountPath": path, "readOnly": True} for n, path in enumerate(mounts)
        ],
    }

    def install(**agent):
        Path("values.json").write_text(json.dumps(values | {"agent": values["agent"] | agent}))
        output(*helm, "upgrade", "--install", "argus", chart, "-f", "values.json", "--wait")

    def inside(*args):
        return [
            json.loads(line)
            for line in kube(
                "exec", "deployment/argus-agent", "--", "/usr/local/bin/argus", "--json", *args
            ).splitlines()
        ]

    def may(*what):
        review = kube(
            "auth", "can-i", "--list", f"--as=system:serviceaccount:{kube.namespace}:argus-agent"
        )
        return any(word in review for word in what)

    kube.apply(workload(), service(selects="ap"))
    install(namespace="")
    assert not may("patch", "delete", "secrets")
    until(
        lambda: [
            i for i in inside("incidents", "list", "-n", kube.namespace) if i["stage"] == "approve"
        ]
    )
    install(allowWrites=True)
    assert may("patch") and not may("secrets")
    [incident] = until(lambda: [i for i in inside("incidents", "list") if i["stage"] == "approve"])
    inside(
        "incidents",
        "approve",
        incident["id"],
        "--plan",
        incident["recommendation"]["plan"]["digest"],
        "--reason",
        "r",
    )
    until(lambda: inside("incidents", "show", incident["id"])[0]["resolution"] == "fixed")
    output(*helm, "uninstall", "argus")
