"""How incidents end, what they record of changes, and other ways to reach a cluster."""

import base64
import json
import sys
import time
from pathlib import Path

import pytest

from cluster.faults import MISSING_IMAGE, NEEDS_Y, SETTINGS
from cluster.relay import Relay
from services import until
from services.kube import service, workload


@pytest.fixture
def config(kube):
    return json.loads(kube("config", "view", "--raw", "--flatten", "--minify", "-o", "json"))


def flags_of(config, kube):
    Path("config").write_text(json.dumps(config))
    return ["--kubeconfig", "config", "-n", kube.namespace, "--sustain", "2s"]


def test_nothing_resolves_behind_a_frozen_connection(full, kube, config):
    place = config["clusters"][0]["cluster"]
    place["proxy-url"] = (relay := Relay(place["server"])).url
    kube.apply(workload(), service(selects="ap"))
    full.start("k8s", "watch", *flags_of(config, kube), "--grace", "10s")
    opened = full.incident(stage="approve")
    kube.apply(service())
    full.incident(validation=lambda checks: checks["quiet_ms"] > 3000)
    relay.flowing.clear()
    kube.apply(service(selects="ap"))
    full.incident(in_sight=False)
    relay.flowing.set()
    full.incident(in_sight=True)
    relay.stop()
    all_of_them = full.json("incidents", "list", "--all")
    assert [(it["id"], it["resolution"]) for it in all_of_them] == [(opened["id"], None)]


def test_a_closed_incident_can_be_reopened_and_does_not_take_in_an_outage(full, kube, watch):
    kube.apply(workload())
    kube("rollout", "status", "deployment/app")
    watch()
    kube.apply(workload(image=MISSING_IMAGE))
    first = full.incident(stage="approve")
    assert (first["severity"], first["pods"]) == ("warning", {"serving": 1, "wanted": 1})
    full.json("incidents", "close", first["id"], "--reason", "known")
    full.json("incidents", "reopen", first["id"], "--reason", "not after all")
    full.incident(id=first["id"], stage="approve")
    full.json("incidents", "close", first["id"], "--reason", "known")
    strategy = {"strategy": {"type": "Recreate", "rollingUpdate": None}}
    kube.patch("deployment/app", {"spec": strategy})
    kube("set", "image", "deployment/app", f"main={MISSING_IMAGE}-too")
    outage = full.incident(severity="critical", resolution=None)
    assert outage["id"] != first["id"]

    kube("delete", "deployment/app")
    ended = full.incident(id=outage["id"], resolution="recovered")
    assert ended["history"][-1]["message"] == f"Deployment {kube.namespace}/app was deleted."
    assert len(full.json("incidents", "list", "--all")) == 2


def test_the_change_before_a_fault_and_a_persons_fix_are_recorded(full, kube, watch):
    kube.apply(SETTINGS, workload(**NEEDS_Y))
    agent = watch()
    kube("rollout", "status", "deployment/app")
    until(lambda: "watching" in agent.log.read_text())
    time.sleep(4)
    kube.patch("configmap/settings", {"data": {"colour": "vermilion"}})
    kube("delete", "pods", "--all")
    opened = full.incident(subject=lambda it: it["kind"] == "ConfigMap")
    [change] = opened["changes"]
    assert (change["what"], change["manager"]) == ("changed its keys colour", "kubectl-patch")
    assert "vermilion" not in json.dumps(opened)
    kube.patch("configmap/settings", {"data": {"colour": "y"}})
    kube("delete", "pods", "--all")
    ended = full.incident(id=opened["id"], resolution="recovered")
    assert "after this change: ConfigMap" in ended["history"][-1]["message"]


def test_a_wider_agent_takes_the_place_of_a_silent_one(full, kube, cluster, watch):
    hub, narrow = full.serve(), watch()
    until(lambda: hub.get("/api/v1/agents").json())
    narrow.kill()
    full.start("k8s", "watch", *cluster.flags)
    until(lambda: [it["sight"]["namespace"] for it in hub.get("/api/v1/agents").json()] == [None])


def test_an_oidc_token_is_sent(full, kube, config):
    """No provider can run here, so the token is a service account's, which is one of the kind."""
    kube(
        "create",
        "rolebinding",
        "it",
        "--clusterrole=view",
        f"--serviceaccount={kube.namespace}:default",
    )
    until(lambda: kube("get", "serviceaccounts"))
    settings = {"id-token": kube("create", "token", "default"), "client-id": "argus"}
    config["users"][0]["user"] = {"auth-provider": {"name": "oidc", "config": settings}}
    assert full.run("k8s", "scan", *flags_of(config, kube)).returncode == 0


def test_a_commands_certificate_is_renewed_when_it_expires(full, kube, config):
    user = config["users"][0]["user"]
    if "client-key-data" not in user:
        pytest.skip("this needs a cluster whose user has a certificate")
    status = {
        f"client{part.title()}Data": base64.b64decode(user[f"client-{part}-data"]).decode()
        for part in ("certificate", "key")
    }
    version = "client.authentication.k8s.io/v1"
    code = f"""
import json, time
open("asked", "a").write("x")
until = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() + 4))
status = {status} | {{"expirationTimestamp": until}}
print(json.dumps({{"apiVersion": "{version}", "kind": "ExecCredential", "status": status}}))
"""
    command = {"command": sys.executable, "args": ["-c", code], "interactiveMode": "Never"}
    config["users"][0]["user"] = {"exec": {"apiVersion": version, **command}}
    full.start("k8s", "watch", *flags_of(config, kube))
    until(Path("asked").exists)
    time.sleep(3)
    at_first = len(Path("asked").read_text())
    until(lambda: len(Path("asked").read_text()) > at_first)
