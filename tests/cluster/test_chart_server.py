"""The chart's server on a PostgreSQL in the same cluster, and the agent's claim."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from services import BINARY, need, output, program, until
from services.kube import IMAGE, service, template, thing, workload
from spans import crashed
from support import ROOT

C_LIBRARY = {"/lib": "/lib", "/lib64": "/lib64"}
NOBODY = 65534
PASSWORD = "only-for-this-test"


def from_the_node(paths):
    """The volumes and the mounts for a map from a container's paths to the node's."""
    volumes = [
        {"name": f"v{n}", "hostPath": {"path": str(path)}} for n, path in enumerate(paths.values())
    ]
    mounts = [
        {"name": f"v{n}", "mountPath": str(path), "readOnly": True} for n, path in enumerate(paths)
    ]
    return volumes, mounts


@pytest.fixture
def install(full, kube, tmp_path):
    """Installs the chart. No image can be built here, so the binary is mounted into busybox."""
    need(kube.folder, "a cluster that the tests started")
    helm = [program("helm"), "--kubeconfig", kube.config, "-n", kube.namespace]
    folder = tmp_path / "bin"
    folder.mkdir(mode=0o755)
    shutil.copy(BINARY, folder)
    volumes, mounts = from_the_node({"/usr/local/bin": folder, "/etc/ssl": "/etc/ssl", **C_LIBRARY})

    def install(**values):
        values |= {"image": IMAGE, "extraVolumes": volumes, "extraVolumeMounts": mounts}
        Path("values.json").write_text(json.dumps(values))
        chart = ROOT / "deploy/chart"
        output(*helm, "upgrade", "--install", "argus", chart, "-f", "values.json", "--wait")

    def undo():
        output(*helm, "uninstall", "argus")
        until(lambda: not kube("get", "pods", "-l", "app.kubernetes.io/instance=argus"))

    install.undo = undo
    return install


@pytest.fixture
def database(kube):
    """The URL of a PostgreSQL in a pod. It has the pod's address, since the cluster has no DNS."""
    need(kube.folder, "a cluster that the tests started")
    programs = Path(program("initdb")).resolve().parent
    # initdb looks its user up.
    paths = {programs.parent: programs.parent, "/etc/passwd": "/etc/passwd", **C_LIBRARY}
    volumes, mounts = from_the_node(paths)
    run = f"""
        set -e
        echo {PASSWORD} > /tmp/password
        {programs}/initdb -D /tmp/data -U argus --pwfile /tmp/password --no-sync --locale C -E UTF8
        echo 'host all all all scram-sha-256' > /tmp/data/pg_hba.conf
        exec {programs}/postgres -D /tmp/data -h 0.0.0.0 -k '' -c fsync=off
    """
    is_ready = [f"{programs}/pg_isready", "-h", "127.0.0.1"]
    pod = template(
        run=run,
        pod={"volumes": volumes, "securityContext": {"runAsUser": NOBODY}},
        volumeMounts=mounts,
        readinessProbe={"exec": {"command": is_ready}, "periodSeconds": 1, "timeoutSeconds": 10},
    )
    kube.apply(thing("v1", "Pod", "database", spec=pod["spec"]))
    kube("wait", "pod/database", "--for", "condition=Ready", "--timeout", "180s")
    return f"postgres://argus@{kube.get('pod/database')['status']['podIP']}/postgres"


def inside(kube, place, *args):
    printed = kube("exec", place, "--", "/usr/local/bin/argus", "--json", *args)
    return [json.loads(line) for line in printed.splitlines()]


@contextmanager
def client_of(kube, pod, token):
    log = Path(f"{pod}.log")
    with log.open("w") as file:
        command = ["kubectl", *kube.flags, "port-forward", pod, ":4318"]
        forwarding = subprocess.Popen(command, stdout=file)
    try:
        address = until(lambda: re.search(r"(127\.0\.0\.1:\d+) ->", log.read_text()))[1]
        headers = {"authorization": f"Bearer {token}"}
        with httpx.Client(base_url=f"http://{address}", headers=headers, timeout=60) as client:
            yield client
    finally:
        forwarding.kill()
        forwarding.wait()


def ready_behind(kube, name):
    """The pods that a Service sends requests to."""
    label = f"kubernetes.io/service-name={name}"
    slices = json.loads(kube("get", "endpointslices", "-l", label, "-o", "json"))["items"]
    return [
        endpoint["targetRef"]["name"]
        for part in slices
        for endpoint in part["endpoints"] or []
        if endpoint["conditions"]["ready"] and part["ports"][0]["port"] == 4318
    ]


def test_a_run_sent_to_one_replica_is_read_from_the_other(kube, database, install):
    variables = {"ARGUS_STORE": database, "PGPASSWORD": PASSWORD}
    kube.apply(thing("v1", "Secret", "store", stringData=variables))
    install(
        agent={"enabled": False},
        server={"enabled": True, "secret": "store", "hosts": ["argus.example"]},
    )
    until(lambda: len(ready_behind(kube, "argus-server")) == 2)
    pods = ready_behind(kube, "argus-server")

    # Both started at once on an empty database, and must agree on its schema and its key.
    for pod in pods:
        assert kube.get(f"pod/{pod}")["status"]["containerStatuses"][0]["restartCount"] == 0
    logs = [kube("logs", pod) for pod in pods]
    assert len({re.search(r"Hub key\W+(\w+)", log)[1] for log in logs}) == 1
    assert not any(PASSWORD in log for log in logs)

    [made] = inside(kube, pods[0], "tokens", "create", "ada", "--can", "view,ingest")
    with (
        client_of(kube, pods[0], made["token"]) as first,
        client_of(kube, pods[1], made["token"]) as second,
    ):
        # A forwarded port arrives on the pod's loopback, which must not stand in for a token.
        assert httpx.post(first.base_url.join("/v1/traces"), json=crashed()).status_code == 401
        first.post("/v1/traces", json=crashed()).raise_for_status()
        [run] = until(lambda: second.get("/api/v1/runs").raise_for_status().json())
        assert "no such depot" in second.get(f"/runs/{run['id']}").text

        for name, status in [
            ("argus-server:4318", 200),
            (f"argus-server.{kube.namespace}.svc.cluster.local:4318", 200),
            ("argus.example", 200),
            ("other.example", 403),
        ]:
            assert second.get("/api/v1/runs", headers={"host": name}).status_code == status, name
    install.undo()


def test_the_agents_claim_keeps_its_incidents_when_the_chart_is_removed(kube, install, tmp_path):
    # It belongs to root, as a new disk does.
    disk = tmp_path / "disk"
    disk.mkdir(mode=0o755)
    on_any_node = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}
    volume = {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "local": {"path": str(disk)},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [on_any_node]}},
    }
    kube.apply(
        thing("v1", "PersistentVolume", kube.namespace, spec=volume),
        workload(),
        service(selects="ap"),
    )

    def incidents():
        return inside(kube, "deployment/argus-agent", "incidents", "list", "--all")

    try:
        agent = {"sustain": "3s", "grace": "3s", "namespace": kube.namespace}
        install(cluster="prod", agent=agent)
        incident = until(incidents)[0]
        install.undo()
        # With the fault gone, the incident can only come from the claim.
        kube("delete", "service/app")
        install(cluster="prod", agent=agent)
        assert incident["id"] in [kept["id"] for kept in incidents()]
        install.undo()
    finally:
        kube("delete", "persistentvolume", kube.namespace, "--wait=false")
