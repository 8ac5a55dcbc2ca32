"""Every case of `faults.py`, on one real cluster at once."""

import json
import time

import pytest

from cluster.faults import CASES, SECRET
from services import Argus


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return tmp_path_factory.mktemp("snapshot") / "cluster.json"


@pytest.fixture(scope="module")
def found(cluster, snapshot):
    cluster.define("tools.example.test", "Widget")
    places = {name: cluster.within(f"case-{name}") for name in CASES}
    for name, case in CASES.items():
        if case.labels:
            cluster("label", "namespace", f"case-{name}", *case.labels)
        places[name].apply(*case.objects)
    time.sleep(2)  # The API's times are whole seconds, and an edit must come after the creation.
    for name, case in CASES.items():
        if case.then:
            if any(made["kind"] == "Deployment" for made in case.objects):
                places[name]("rollout", "status", "deployment/app", "--timeout=200s")
            places[name].apply(*case.then)
    # Long enough for a CronJob to run, and for restarts to add up.
    time.sleep(75)
    incidents = Argus().json("k8s", "scan", *cluster.flags, "--sustain", "15s")
    Argus().json("k8s", "snapshot", snapshot, *cluster.flags)
    yield incidents
    cluster(
        "delete", "namespace", *(place.namespace for place in places.values()), "--timeout=300s"
    )


@pytest.mark.parametrize("name", CASES)
def test_case(found, name):
    case, own = CASES[name], [i for i in found if i["subject"]["namespace"] == f"case-{name}"]
    said = " ".join(incident["forensics"]["root_cause"]["explanation"] for incident in own)
    assert ["{kind}/{name}".format(**i["subject"]) for i in own] == [case.root] * bool(case.root), (
        said
    )
    assert len(said) <= 400 and all(words in said for words in case.says), said
    assert [(i["recommendation"]["plan"] or {}).get("action") for i in own] == [case.action] * len(
        own
    )


def test_scanning_writes_nothing_and_reads_no_secret(found, cluster, full):
    earlier = len(cluster.requests())
    full.json("k8s", "scan", *cluster.flags, "--sustain", "1s")
    requests = cluster.requests()[earlier:]
    assert {request["verb"] for request in requests} == {"get", "list", "watch"}
    about_secrets = [r["requestURI"] for r in requests if "/secrets" in r["requestURI"]]
    assert {uri.split("/secrets/")[1] for uri in about_secrets} == {
        f"{name}?includeObject=None" for name in ("site", "login")
    }
    assert SECRET not in json.dumps(found)


def test_a_snapshot_gives_the_same_causes_and_holds_no_secret(found, snapshot, full):
    def causes(incidents):
        own = [i for i in incidents if (i["subject"]["namespace"] or "").startswith("case-")]
        return {i["key"]: i["forensics"]["root_cause"]["field"] for i in own}

    assert causes(full.json("k8s", "scan", "--from", snapshot, "--sustain", "15s")) == causes(found)
    text = snapshot.read_text() + json.dumps(found)
    assert (SECRET in text, "marmalade" in text) == (False, False)


def test_a_dump_gives_what_can_be_told_and_names_what_is_missing(found, cluster, full):
    cluster(
        "cluster-info", "dump", "--namespaces=case-parked,case-new-image", "--output-directory=dump"
    )
    done = full.run("k8s", "scan", "--from", "dump", "--sustain", "15s")
    heads = [line.split(" (")[0] for line in done.stdout.splitlines() if line[:1].isalpha()]
    assert heads == ["critical Deployment case-parked/db", "warning Deployment case-new-image/app"]
    assert "cannot see StatefulSet, ConfigMap: not in the files" in done.stderr


def test_why_leads_from_a_caller_to_its_dependency(found, cluster, full):
    done = full.run(
        "k8s", "why", "deploy/web", *cluster.flags, "-n", "case-parked", "--sustain", "5s"
    )
    assert done.stdout.startswith("critical Deployment case-parked/db (for ")
    assert "0 of 2 pods serve" in done.stdout
    well = full.run("k8s", "why", "svc/app", *cluster.flags, "-n", "case-ok-plain")
    assert (well.returncode, "No fault is found" in well.stdout) == (0, True)
