import secrets

import pytest

from services.kube import GIVEN, Kube


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    if GIVEN:
        yield Kube(GIVEN)
        return
    started = Kube.start(tmp_path_factory.mktemp("cluster"))
    yield started
    started.control("down")


@pytest.fixture(autouse=True)
def trusted(project, monkeypatch):
    monkeypatch.setenv("ARGUS_TRUST", "1")


@pytest.fixture
def kube(cluster):
    """A namespace of the test's own."""
    own = cluster.within(f"test-{secrets.token_hex(4)}")
    yield own
    cluster("delete", "namespace", own.namespace, "--wait=false")


@pytest.fixture
def watch(full, kube):
    def start(*flags, grace="3s", **env):
        return full.start(
            "k8s", "watch", *kube.flags, "--sustain", "3s", "--grace", grace, *flags, **env
        )

    return start
