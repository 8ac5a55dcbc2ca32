"""A test cluster, and manifests for it."""

import json
import os
import shutil
from pathlib import Path

from services import HERE, need, output, until

# A cluster that is named for testing, and a busybox image that it can pull.
GIVEN = os.environ.get("ARGUS_TEST_KUBECONFIG")
IMAGE = os.environ.get("ARGUS_TEST_IMAGE", "busybox:1.37" if GIVEN else "127.0.0.1:5999/app:1.0")
SERVE = "echo ok > /tmp/up; exec httpd -f -p 8080 -h /tmp"


class Kube:
    def __init__(self, config, folder=None, namespace=None):
        self.config, self.folder, self.namespace = config, folder, namespace

    @classmethod
    def start(cls, folder, *flags):
        has_cgroups = flags or not Path("/sys/fs/cgroup/cgroup.controllers").exists()
        need(
            os.geteuid() == 0 and shutil.which("micromamba") and has_cgroups,
            "root, micromamba and cgroup v1 to start a cluster, or ARGUS_TEST_KUBECONFIG",
        )
        os.environ["PATH"] += os.pathsep + output(HERE / "cluster.sh", "install")
        return cls(output(HERE / "cluster.sh", "up", folder, *flags), folder)

    def control(self, action):
        need(self.folder, "a cluster that the tests started")
        output(HERE / "cluster.sh", action, self.folder)

    def __call__(self, *args, input=None):
        place = ["-n", self.namespace] if self.namespace else []
        command = ["kubectl", "--kubeconfig", self.config, *place, *args]
        return output(*command, input=input, env=os.environ | {"GOGC": "off"})

    def within(self, namespace):
        self("create", "namespace", namespace)
        return Kube(self.config, self.folder, namespace)

    def apply(self, *objects):
        self(
            "apply",
            "-f",
            "-",
            input=json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}),
        )

    def get(self, what):
        return json.loads(self("get", what, "-o", "json"))

    def wait_for_pods(self, count, state):
        """Wait until so many containers are running, or waiting for the reason `state`."""

        def states():
            pods = self.get("pods")["items"]
            own = [it["state"] for pod in pods for it in pod["status"].get("containerStatuses", ())]
            return [
                "Running" if "running" in it else it.get("waiting", {}).get("reason") for it in own
            ]

        until(lambda: states().count(state) >= count)

    def patch(self, what, patch, *flags):
        self("patch", what, "--type", "merge", "-p", json.dumps(patch), *flags)

    def define(self, group, kind):
        plural = kind.lower() + "s"
        schema = {
            "openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
        }
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        }
        self.apply(
            thing(
                "apiextensions.k8s.io/v1",
                "CustomResourceDefinition",
                f"{plural}.{group}",
                spec=spec,
            )
        )
        self("wait", f"crd/{plural}.{group}", "--for", "condition=Established")

    def requests(self):
        """What the API server's audit log holds, apart from kubectl's and Helm's requests."""
        need(self.folder, "a cluster that the tests started")
        lines = Path(self.folder, "logs/audit.log").read_text().splitlines()[:-1]
        return [r for r in map(json.loads, lines) if r.get("userAgent", "").startswith("argus")]

    def writes(self):
        own = [
            r for r in self.requests() if r.get("objectRef", {}).get("namespace") == self.namespace
        ]
        return [
            r
            for r in own
            if r["verb"] not in ("get", "list", "watch") and "dryRun" not in r["requestURI"]
        ]

    @property
    def flags(self):
        return ["--kubeconfig", self.config, *(["-n", self.namespace] if self.namespace else [])]


def thing(api_version, kind, name, labels=None, annotations=None, **rest):
    metadata = {"name": name, "labels": labels or {}, "annotations": annotations or {}}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **rest}


def template(name="app", run=SERVE, pod=None, **container):
    main = {
        "name": "main",
        "image": IMAGE,
        "command": ["sh", "-c", run],
        "ports": [{"name": "http", "containerPort": 8080}],
    }
    spec = {"terminationGracePeriodSeconds": 1, "containers": [main | container], **(pod or {})}
    return {"metadata": {"labels": {"app": name}}, "spec": spec}


def workload(name="app", kind="Deployment", spec=None, labels=None, annotations=None, **container):
    own = {"selector": {"matchLabels": {"app": name}}, "template": template(name, **container)}
    return thing("apps/v1", kind, name, labels, annotations, spec=own | (spec or {}))


def job(name="app", spec=None, **container):
    return thing(
        "batch/v1",
        "Job",
        name,
        spec={
            "backoffLimit": 0,
            "template": template(name, pod={"restartPolicy": "Never"}, **container),
            **(spec or {}),
        },
    )


def service(name="app", selects="app", target="http", **more):
    return thing(
        "v1",
        "Service",
        name,
        **more,
        spec={
            "selector": {"app": selects},
            "ports": [{"name": "web", "port": 80, "targetPort": target}],
        },
    )


def probe(port=8080, path="/up", **more):
    return {"httpGet": {"port": port, "path": path}, "periodSeconds": 1, **more}
