"""Where a fix belongs, and pull requests. The tests stand in for Flux and Argo CD."""

import base64
import json
import re
import time
from pathlib import Path

import pytest

from services import output, program, rewrite, until
from services.gitea import Gitea
from services.kube import probe, service, thing, workload

MANIFEST = """\
# The shop's front door.
apiVersion: v1
kind: Service
metadata:
  name: app
spec:
  selector:
    app: ap  # must match the Deployment
"""
FILES = {
    "base/kustomization.yaml": "resources: [service.yaml]\n",
    "base/service.yaml": MANIFEST,
    "prod/kustomization.yaml": "resources: [../base]\n",
    "staging/kustomization.yaml": "resources: [../base]\n",
}


@pytest.fixture(scope="module")
def gitea():
    server = Gitea()
    yield server
    server.stop()


@pytest.fixture(scope="module", autouse=True)
def definitions(cluster):
    everything = output(program("flux"), "install", "--export").split("\n---\n")
    cluster(
        "apply",
        "--server-side",
        "-f",
        "-",
        input="\n---\n".join(d for d in everything if "\nkind: CustomResourceDefinition" in d),
    )
    cluster.define("argoproj.io", "Application")
    cluster("wait", "crd", "--all", "--for", "condition=Established")


def configure(url, forge, **more):
    Path("argus.yaml").write_text(
        json.dumps(
            {"repositories": [{"url": url, "forge": forge, "token_env": "FORGE_TOKEN", **more}]}
        )
    )


def flux(kube, url, name="shop", path="./prod", **spec):
    """Return the labels that Flux would put on what it applies."""
    source = {"kind": "GitRepository", "name": name}
    kube.apply(
        thing(
            "source.toolkit.fluxcd.io/v1",
            "GitRepository",
            name,
            spec={"url": f"{url}.git", "interval": "1m", "ref": {"name": "refs/heads/main"}},
        ),
        thing(
            "kustomize.toolkit.fluxcd.io/v1",
            "Kustomization",
            name,
            spec={"interval": "1m", "prune": True, "path": path, "sourceRef": source, **spec},
        ),
    )
    return {
        "kustomize.toolkit.fluxcd.io/name": name,
        "kustomize.toolkit.fluxcd.io/namespace": kube.namespace,
    }


def synced(kube, commit):
    kube.patch(
        "kustomization/shop",
        {"status": {"lastAppliedRevision": f"main@sha1:{commit}"}},
        "--subresource=status",
    )


def pull_state(full, state):
    return full.incident(
        application=lambda attempt: (
            attempt and (attempt["pull_request"] or {}).get("state") == state
        )
    )


def test_the_owner_decides_the_route(full, kube, gitea):
    def argo(name, application, **policy):
        spec = {
            "source": {"repoURL": url, "path": "."},
            "destination": {"name": "in-cluster"},
            "syncPolicy": policy,
        }
        kube.apply(thing("argoproj.io/v1", "Application", name, spec=spec))
        return {
            "annotations": {
                "argocd.argoproj.io/tracking-id": f"{name}:/Service:{kube.namespace}/{application}"
            }
        }

    names = [
        "plain",
        "helm",
        "flux",
        "suspended",
        "unseen",
        "unlisted",
        "healing",
        "manual",
        "copied",
        "owned",
    ]
    url = gitea.repository(
        kube.namespace,
        {
            "all.yaml": "---\n".join(
                MANIFEST.replace("name: app", f"name: {name}").replace("ap ", "ap-p ")
                for name in names
            )
        },
    )
    configure(url, "gitea")
    marks = {
        "plain": ({}, "in_place"),
        "helm": ({"annotations": {"meta.helm.sh/release-name": "shop"}}, "in_place"),
        "flux": ({"labels": flux(kube, url, path=".")}, "pull_request"),
        "suspended": ({"labels": flux(kube, url, "resting", ".", suspend=True)}, "both"),
        "unseen": ({"labels": {"kustomize.toolkit.fluxcd.io/name": "elsewhere"}}, "guidance"),
        "unlisted": ({"labels": flux(kube, f"{url}-other", "other")}, "guidance"),
        "healing": (argo("healing", "healing", automated={"selfHeal": True}), "pull_request"),
        "manual": (argo("manual", "manual"), "both"),
        "copied": (argo("copied", "another", automated={"selfHeal": True}), "in_place"),
    }
    kube.apply(workload(), *(service(name, "ap-p", **mark) for name, (mark, _) in marks.items()))
    kube.apply(service("owned", target="www"))
    owner = {
        "apiVersion": "v1",
        "kind": "Service",
        "name": "plain",
        "uid": kube.get("service/plain")["metadata"]["uid"],
        "controller": True,
    }
    kube.patch("service/owned", {"metadata": {"ownerReferences": [owner]}})
    kube("rollout", "status", "deployment/app")
    found = full.json("k8s", "scan", *kube.flags, "--sustain", "3s", FORGE_TOKEN=gitea.token)
    routes = {
        incident["subject"]["name"]: incident["recommendation"]["route"] for incident in found
    }
    assert routes == {"owned": "guidance"} | {name: route for name, (_, route) in marks.items()}
    assert all(
        incident["recommendation"]["reasons"] and incident["recommendation"]["commands"]
        for incident in found
    )


def test_a_pull_request_is_opened_once_and_validated_after_the_sync(full, kube, watch, gitea):
    configure(url := gitea.repository(kube.namespace, FILES), "gitea")
    repository = f"/repos/team/{kube.namespace}"
    before = gitea.api.get(f"{repository}/branches/main").json()["commit"]["id"]
    kube.apply(workload(), service(selects="ap", labels=(labels := flux(kube, url))))
    agent = watch("--allow-writes", FORGE_TOKEN=gitea.token)
    full.approve(incident := full.incident(stage="approve"))
    pull_state(full, "open")
    agent.kill()
    # As if it had died before it could record the pull request.
    rewrite(incident, lambda stored: stored["application"].update(pull_request=None))
    watch("--allow-writes", FORGE_TOKEN=gitea.token)
    pull_state(full, "open")
    [pull] = gitea.api.get(f"{repository}/pulls").json()
    assert all(words in pull["body"] for words in ("matches no pod", "./prod", "./staging"))
    changed = re.findall(r"(?m)^[-+] .*", gitea.api.get(f"{repository}/pulls/1.diff").text)
    assert changed == [
        "-    app: ap  # must match the Deployment",
        "+    app: app  # must match the Deployment",
    ]

    until(lambda: gitea.api.post(f"{repository}/pulls/1/merge", json={"Do": "squash"}).is_success)
    synced(kube, before)
    pull_state(full, "merged")
    time.sleep(12)
    assert full.incident()["stage"] == "apply"
    kube.apply(service(labels=labels))
    synced(kube, gitea.commit(kube.namespace, {"later.txt": "x"}))
    full.incident(resolution="fixed")
    assert not kube.writes()


def test_a_closed_pull_request_returns_the_incident_to_a_person(full, kube, watch, gitea):
    configure(url := gitea.repository(kube.namespace, FILES), "gitea")
    kube.apply(workload(), service(selects="ap", labels=flux(kube, url)))
    watch("--allow-writes", FORGE_TOKEN=gitea.token)
    full.approve(full.incident(stage="approve"))
    pull_state(full, "open")
    gitea.api.patch(f"/repos/team/{kube.namespace}/pulls/1", json={"state": "closed"})
    assert full.incident(stage="recommendation")["recommendation"]["plan"] is None


def test_the_merge_is_followed_after_a_change_in_place(full, kube, watch, gitea):
    url = gitea.repository(kube.namespace, {"deploy/service.yaml": MANIFEST})
    configure(url, "gitea", namespaces=[kube.namespace], path="deploy")
    kube.apply(workload(), service(selects="ap"))
    watch("--allow-writes", FORGE_TOKEN=gitea.token)
    assert full.approve(full.incident(stage="approve"))["recommendation"]["route"] == "both"
    full.incident(resolution="fixed")
    merge = f"/repos/team/{kube.namespace}/pulls/1/merge"
    until(lambda: gitea.api.post(merge, json={"Do": "squash"}).is_success)
    assert pull_state(full, "merged")["resolution"] == "fixed"


def test_a_helm_value_is_changed_only_if_it_is_certain(full, kube, gitea):
    values = "readinessProbe: {httpGet: {port: 9000}}\n"
    doubtful = f"{values}worker:\n  {values}"
    url = gitea.repository(
        kube.namespace,
        {
            "a/Chart.yaml": "name: a\n",
            "a/values.yaml": values,
            "b/Chart.yaml": "name: b\n",
            "b/values.yaml": doubtful,
            "settings/base.yaml": values,
            "settings/prod.yaml": values,
        },
    )
    configure(url, "gitea")
    files = {"valueFiles": ["$own/settings/base.yaml", "$own/settings/prod.yaml"]}
    chart = {"repoURL": "https://charts.example.test", "chart": "c", "helm": files}
    for name in "abc":
        several = {"sources": [chart, {"repoURL": url, "ref": "own"}]}
        spec = {
            **(several if name == "c" else {"source": {"repoURL": url, "path": name}}),
            "syncPolicy": {"automated": {"selfHeal": True}},
        }
        mark = {"argocd.argoproj.io/tracking-id": f"{name}:apps/Deployment:{kube.namespace}/{name}"}
        kube.apply(
            thing("argoproj.io/v1", "Application", name, spec=spec),
            workload(name, annotations=mark, readinessProbe=probe(9000)),
        )
    kube.wait_for_pods(3, "Running")
    found = full.json("k8s", "scan", *kube.flags, "--sustain", "5s", FORGE_TOKEN=gitea.token)
    a, b, c = (i["recommendation"] for i in sorted(found, key=lambda it: it["key"]))
    assert c["plan"]["source"]["path"] == "settings/prod.yaml"
    assert "+readinessProbe: {httpGet: {port: 8080}}" in a["plan"]["source"]["diff"]
    assert b["route"] == "guidance" and "certain" in b["reasons"][-1]


def test_github_as_its_published_api_describes_it(full, kube, watch, serve):
    """A scripted server, since GitHub cannot run here."""
    head, merge, pulls, limited, made = "a" * 40, "b" * 40, [], [], []
    encoded = {
        str(n): base64.encodebytes(text.encode()).decode() for n, text in enumerate(FILES.values())
    }

    def respond(request):
        assert request.headers["authorization"] == "Bearer forge-secret"
        assert request.headers["x-github-api-version"] == "2022-11-28"
        assert not limited or time.monotonic() > limited[0] + 4, "it was told to wait"
        if "/acme/shop" in request.path:
            moved = request.path.replace("/repos/acme/shop", "/repositories/5")
            return 301 if request.method == "GET" else 307, {"location": moved}, {}
        if request.path.endswith("/git/refs") and not limited:
            limited.append(time.monotonic())
            return 403, {"retry-after": 4}, {"message": "You have exceeded a secondary rate limit."}
        if request.headers.get("if-none-match") == '"1"':
            return 304, {}, b""
        made.extend([request] * (request.method != "GET"))
        match (
            request.method,
            request.path.removeprefix("/api/v3/repositories/5").split("?")[0].split("/")[1:],
        ):
            case "GET", []:
                return 200, {"etag": '"1"'}, {"default_branch": "main", "owner": {"login": "heir"}}
            case "GET", ["branches", "main"]:
                return {"commit": {"sha": head}}
            case "GET", ["git", "trees", _]:
                return {
                    "tree": [
                        {"path": path, "type": "blob", "sha": str(n), "size": 9}
                        for n, path in enumerate(FILES)
                    ],
                    "truncated": False,
                }
            case "GET", ["git", "blobs", sha]:
                return {"content": encoded[sha], "encoding": "base64"}
            case "GET", ["contents", "base", "service.yaml"]:
                return {"content": encoded["1"], "sha": "1"}
            case "GET", ["pulls"]:
                return pulls
            case "POST", ["pulls"]:
                pulls.append(
                    {
                        "number": 7,
                        "state": "open",
                        "merged": False,
                        "merge_commit_sha": head,
                        "html_url": "https://github.example/7",
                    }
                )
                return 201, {}, pulls[0]
            case "GET", ["pulls", "7"]:
                return pulls[0]
            case ("POST", ["git", "refs"]) | ("PUT", ["contents", *_]):
                return 201, {}, {}
            case "GET", ["compare", between]:
                return {"total_commits": int(between != f"{'c' * 40}...{merge}")}
        return 404, {}, {"message": "Not Found"}

    server = serve(respond)
    configure(url := f"{server.url}/acme/shop", "github")
    kube.apply(workload(), service(selects="ap", labels=flux(kube, url)))
    synced(kube, head)
    watch("--allow-writes", FORGE_TOKEN="forge-secret")
    full.approve(incident := full.incident(stage="approve"))
    pull_state(full, "open")
    branch, file, pull = (request.json for request in made)
    assert any("head=heir" in request.path for request in server.requests)
    assert any("if-none-match" in request.headers for request in server.requests)
    assert branch == {
        "ref": f"refs/heads/argus/{incident['recommendation']['plan']['digest']}",
        "sha": head,
    }
    assert base64.b64decode(file["content"]).decode() == MANIFEST.replace("ap  #", "app  #")
    assert (file["sha"], file["branch"], pull["base"]) == ("1", pull["head"], "main")
    pulls[0].update(state="closed", merged=True, merge_commit_sha=merge)
    synced(kube, "c" * 40)
    pull_state(full, "synced")
