"""Faults that an operator meets, and healthy things that look like them. Each has a namespace."""

import shlex
from dataclasses import dataclass, field

from services.kube import IMAGE, SERVE, job, probe, service, template, thing, workload

SECRET = "q7Zp2Lw9Xk4Tn8"
MISSING_IMAGE = f"{IMAGE}-nowhere"


@dataclass
class Case:
    objects: list
    # None for a healthy one.
    root: str | None = "Deployment/app"
    says: tuple = ()
    action: str | None = None
    # Applied once the first objects have rolled out.
    then: list = field(default_factory=list)
    labels: tuple = ()


def variable(name, **source):
    return [{"name": name, "valueFrom": source}]


def mounting(**source):
    return {
        "pod": {"volumes": [{"name": "v", **source}]},
        "volumeMounts": [{"name": "v", "mountPath": "/v"}],
    }


def claim(name, storage_class):
    spec = {
        "storageClassName": storage_class,
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    }
    return thing("v1", "PersistentVolumeClaim", name, spec=spec)


def widget(name="app", spec=None, **status):
    return thing("tools.example.test/v1", "Widget", name, spec=spec or {}, status=status)


def condition(kind, status, message="", **more):
    return {"type": kind, "status": status, "message": message, **more}


def cron(**container):
    return thing(
        "batch/v1",
        "CronJob",
        "app",
        spec={"schedule": "* * * * *", "jobTemplate": {"spec": job(**container)["spec"]}},
    )


def restarted(made):
    made["spec"]["template"]["metadata"]["annotations"] = {"kubectl.kubernetes.io/restartedAt": "1"}
    return made


def init(run):
    return {"initContainers": [{"name": "prepare", "image": IMAGE, "command": ["sh", "-c", run]}]}


SETTINGS = thing("v1", "ConfigMap", "settings", data={"queue_url": "x", "colour": "y"})
LOGIN = thing("v1", "Secret", "login", stringData={"password": SECRET})
LATE_CLASS = thing(
    "storage.k8s.io/v1",
    "StorageClass",
    "late",
    provisioner="kubernetes.io/no-provisioner",
    volumeBindingMode="WaitForFirstConsumer",
)
APART = {
    "podAntiAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": [
            {"labelSelector": {"matchLabels": {"app": "app"}}, "topologyKey": "kubernetes.io/os"}
        ]
    }
}
BACKEND = {"defaultBackend": {"service": {"name": "ap", "port": {"number": 80}}}}
SCALER = {
    "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "gone"},
    "maxReplicas": 2,
}
ONCE = "[ -e /v/ran ] || { touch /v/ran; exit 1; }; "
NEEDS_Y = {
    "run": '[ "$colour" = y ] || { echo "invalid colour"; exit 1; }; ' + SERVE,
    "envFrom": [{"configMapRef": {"name": "settings"}}],
    "readinessProbe": probe(),
}

REFUSED = "dial tcp db:80: connect: connection refused"
DB = [workload("db"), service("db", "db")]
FORBIDDEN = (
    'pods is forbidden: User "x" cannot list resource "pods" in API group "" in the namespace'
)


def failing(line, name="app", **more):
    """There is no DNS and no policy engine here, so a caller only prints what it would meet."""
    return workload(name, run=f"echo {shlex.quote(line)}; exit 1", **more)


def address(value):
    return [{"name": "DB_ADDR", "value": value}]


def policy(kind="Ingress", app="db", **rules):
    selector = {"matchLabels": {"app": app}} if app else {}
    spec = {"podSelector": selector, "policyTypes": [kind], **rules}
    return thing("networking.k8s.io/v1", "NetworkPolicy", "wall", spec=spec)


def from_app(name):
    return [{"from": [{"podSelector": {"matchLabels": {"app": name}}}]}]


def ingress(**more):
    spec = {"defaultBackend": {"service": {"name": "app", "port": {"number": 80}}}, **more}
    return [workload(), service(), thing("networking.k8s.io/v1", "Ingress", "app", spec=spec)]


def role(*verbs):
    group = "rbac.authorization.k8s.io"
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": verbs}]
    binding = {
        "subjects": [{"kind": "ServiceAccount", "name": "default"}],
        "roleRef": {"apiGroup": group, "kind": "Role", "name": "peek"},
    }
    return [
        thing(f"{group}/v1", "Role", "peek", rules=rules),
        thing(f"{group}/v1", "RoleBinding", "peek", **binding),
    ]


def labelled(made, app):
    made["spec"]["template"]["metadata"]["labels"]["tier"] = app
    return made


CASES = {
    "parked": Case(
        [
            workload("db", spec={"replicas": 0}),
            service("db", "db"),
            failing(REFUSED),
            workload("web", run=f"echo {REFUSED}; sleep 999", readinessProbe=probe()),
        ],
        "Deployment/db",
        ("scaled to zero",),
        "scale",
    ),
    "circle": Case(
        [
            *(service(it, it) for it in ("app", "db")),
            failing(REFUSED),
            failing("app:80 timed out", "db"),
        ],
        says=("exits",),
    ),
    "gone": Case(
        [failing("lookup db: no such host"), failing("getaddrinfo ENOTFOUND db", "web")],
        "Service/db",
        ("does not exist",),
    ),
    "near-host": Case(
        [
            workload(),
            service("orders"),
            failing("lookup ordres: no such host", "web", env=address("ordres:80")),
        ],
        "Deployment/web",
        ("DB_ADDR", "orders"),
        "correct_name",
    ),
    "caller-port": Case(
        [*DB, failing("dial tcp db:81: i/o timeout", env=address("db:81"))],
        says=("DB_ADDR", "81", "80"),
        action="correct_port",
    ),
    "resolver": Case(
        [*DB, failing("lookup db: no such host", pod={"dnsPolicy": "Default"})], says=("dnsPolicy",)
    ),
    "wall": Case(
        [*DB, policy(ingress=from_app("other")), failing("connect ETIMEDOUT db:80")],
        "NetworkPolicy/wall",
        ("app=other",),
    ),
    "no-dns": Case(
        [*DB, policy("Egress", "app"), failing("lookup db: no such host")],
        "NetworkPolicy/wall",
        ("DNS",),
    ),
    "open-wall": Case([*DB, policy(ingress=from_app("app")), failing(REFUSED)], says=("refused",)),
    "cut-off": Case([*DB, policy()], "NetworkPolicy/wall", ("Service db",)),
    "ok-closed": Case([*DB, policy(app=None)], None),
    "verb": Case(
        [*role("get"), failing(f'{FORBIDDEN} "case-verb"')], "Role/peek", ("list pods", "only: get")
    ),
    "mount": Case(
        [
            SETTINGS,
            failing(
                "open /etc/app/colour: no such file", **mounting(configMap={"name": "settings"})
            ),
        ],
        says=("mountPath",),
    ),
    "plain-secret": Case(
        [
            thing("v1", "Secret", "word", stringData={"it": "marmalade"}),
            workload(
                run="echo error: I like $P; exit 1",
                env=variable("P", secretKeyRef={"name": "word", "key": "it"}),
            ),
        ],
        says=("not quoted",),
    ),
    "mixed": Case(
        [
            labelled(workload(), "web"),
            labelled(workload("db", ports=[{"containerPort": 5432}]), "web"),
            thing(
                "v1",
                "Service",
                "app",
                spec={"selector": {"tier": "web"}, "ports": [{"port": 8080}]},
            ),
        ],
        "Service/app",
        ("also Deployment", "/db"),
    ),
    "no-class": Case(ingress(ingressClassName="edge"), "Ingress/app", ("IngressClass edge",)),
    "no-certificate": Case(
        ingress(tls=[{"secretName": "site"}]), "Ingress/app", ("TLS Secret site",)
    ),
    "ok-certificate": Case([LOGIN, *ingress(tls=[{"secretName": "login"}])], None),
    "ok-budget": Case(
        [
            workload(),
            thing(
                "policy/v1", "PodDisruptionBudget", "all", spec={"minAvailable": 1, "selector": {}}
            ),
        ],
        None,
    ),
    "phase": Case([widget(phase="Failed", message="no disk")], "Widget/app", ("Failed", "no disk")),
    "new-image": Case(
        [workload(), service()],
        says=("nowhere", "Revision 2"),
        action="roll_back",
        then=[workload(image=MISSING_IMAGE)],
    ),
    "new-setting": Case(
        [workload(readinessProbe=probe())],
        says=("MODE", "turbo"),
        action="roll_back",
        then=[
            workload(
                readinessProbe=probe(),
                run='echo "bad MODE" >&2; exit 3',
                env=[{"name": "MODE", "value": "turbo"}],
            )
        ],
    ),
    "image-name": Case(
        [workload(kind="DaemonSet", image="Not/Valid:1")],
        "DaemonSet/app",
        ("Not/Valid", "valid image name"),
    ),
    "never-pull": Case(
        [workload(kind="StatefulSet", image=MISSING_IMAGE, imagePullPolicy="Never")],
        "StatefulSet/app",
        ("imagePullPolicy",),
    ),
    "memory": Case(
        [
            workload(
                run="exec dd if=/dev/zero of=/dev/null bs=40M",
                resources={"limits": {"memory": "20Mi"}},
            )
        ],
        says=("memory limit", "20Mi"),
        action="set_resources",
    ),
    "key": Case(
        [
            SETTINGS,
            workload(env=variable("Q", configMapKeyRef={"name": "settings", "key": "queue-url"})),
        ],
        says=("queue-url", "queue_url"),
        action="correct_key",
    ),
    "secret-key": Case(
        [LOGIN, workload(env=variable("P", secretKeyRef={"name": "login", "key": "pass"}))],
        says=("pass", "Secret login"),
    ),
    "no-secret": Case(
        [workload(envFrom=[{"secretRef": {"name": "absent"}}])], says=("Secret absent",)
    ),
    "printed-secret": Case(
        [
            LOGIN,
            workload(
                run="echo login failed with $P; exit 1",
                env=variable("P", secretKeyRef={"name": "login", "key": "password"}),
            ),
        ],
        says=("login failed",),
    ),
    "no-map": Case(
        [workload(**mounting(configMap={"name": "absent"}))], says=("ConfigMap absent",)
    ),
    "host-path": Case(
        [workload(**mounting(hostPath={"path": "/no/such", "type": "Directory"}))],
        says=("/no/such",),
    ),
    "root": Case([workload(securityContext={"runAsNonRoot": True})], says=("runAsNonRoot",)),
    "command": Case([workload(command=["/bin/absent"])], says=("/bin/absent", "command")),
    "read-only": Case(
        [workload(run="touch /etc/x", securityContext={"readOnlyRootFilesystem": True})],
        says=("readOnlyRootFilesystem",),
    ),
    "exits": Case([workload(run="echo done")], says=("code 0",)),
    "hook": Case(
        [workload(lifecycle={"postStart": {"exec": {"command": ["false"]}}})], says=("postStart",)
    ),
    "init": Case(
        [workload(pod=init("echo schema is missing; exit 1"))],
        says=("Init container prepare", "schema is missing"),
    ),
    "init-waits": Case(
        [workload(pod=init("echo waiting for the lock; sleep 999"))], says=("prepare", "the lock")
    ),
    "probe-port": Case(
        [workload(readinessProbe=probe(9000)), service()],
        says=("readiness", "9000"),
        action="correct_probe",
    ),
    "probe-path": Case(
        [workload(readinessProbe=probe(), livenessProbe=probe(path="/nope"))],
        says=("liveness", "/nope"),
        action="correct_probe",
    ),
    "impatient": Case(
        [workload(run=f"sleep 60; {SERVE}", livenessProbe=probe())],
        says=("liveness", "initialDelaySeconds"),
        action="give_time",
    ),
    "cores": Case(
        [workload(resources={"requests": {"cpu": "250"}})], says=("250m",), action="set_resources"
    ),
    "gpu": Case(
        [workload(resources={"limits": {"example.test/gpu": "1"}})], says=("example.test/gpu",)
    ),
    "node-label": Case([workload(pod={"nodeSelector": {"disk": "nvme"}})], says=("disk=nvme",)),
    "daemon-label": Case(
        [workload(kind="DaemonSet", pod={"nodeSelector": {"kubernetes.io/os": "linx"}})],
        "DaemonSet/app",
        ("linx",),
    ),
    "apart": Case(
        [workload(spec={"replicas": 2}, pod={"affinity": APART})], says=("podAntiAffinity",)
    ),
    "surge": Case(
        [workload(pod={"affinity": APART})],
        says=("podAntiAffinity", "maxUnavailable"),
        then=[restarted(workload(pod={"affinity": APART}))],
    ),
    "new-config": Case(
        [SETTINGS, workload(**NEEDS_Y)],
        "ConfigMap/settings",
        ("ConfigMap settings was edited", "invalid colour"),
        then=[SETTINGS | {"data": {"colour": "z"}}, restarted(workload(**NEEDS_Y))],
    ),
    "scheduler": Case([workload(pod={"schedulerName": "other"})], says=("schedulerName", "other")),
    "account": Case(
        [workload(kind="StatefulSet", pod={"serviceAccountName": "robot"})],
        "StatefulSet/app",
        ("robot",),
    ),
    "priority": Case(
        [workload(kind="DaemonSet", pod={"priorityClassName": "urgent"})],
        "DaemonSet/app",
        ("urgent",),
    ),
    "security": Case(
        [workload(pod={"hostPID": True})],
        says=("PodSecurity", "hostPID"),
        labels=("pod-security.kubernetes.io/enforce=baseline",),
    ),
    "range": Case(
        [
            thing(
                "v1",
                "LimitRange",
                "caps",
                spec={"limits": [{"type": "Container", "max": {"memory": "64Mi"}}]},
            )
        ],
        says=("LimitRange caps",),
        then=[workload(resources={"limits": {"memory": "1Gi"}})],
    ),
    "quota": Case(
        [thing("v1", "ResourceQuota", "few", spec={"hard": {"pods": "1"}}), workload()],
        "ResourceQuota/few",
        ("quota few", "pods=1"),
        then=[workload(spec={"replicas": 2})],
    ),
    "class": Case(
        [
            claim("data", "gold"),
            workload(**mounting(persistentVolumeClaim={"claimName": "data"})),
            service(),
        ],
        "PersistentVolumeClaim/data",
        ("gold",),
    ),
    "no-claim": Case(
        [workload(**mounting(persistentVolumeClaim={"claimName": "absent"}))],
        says=("claimName", "absent"),
    ),
    "no-volume": Case(
        [
            LATE_CLASS,
            claim("data", "late"),
            workload(**mounting(persistentVolumeClaim={"claimName": "data"})),
        ],
        "PersistentVolumeClaim/data",
        ("No free PersistentVolume",),
    ),
    "set-class": Case(
        [
            workload(
                kind="StatefulSet",
                spec={
                    "replicas": 2,
                    "podManagementPolicy": "Parallel",
                    "volumeClaimTemplates": [claim("data", "gold")],
                },
            )
        ],
        "StatefulSet/app",
        ("gold",),
    ),
    "job": Case(
        [job(run="echo 'fatal: table is locked'; exit 1")], "Job/app", ("table is locked",)
    ),
    "deadline": Case(
        [job(run="sleep 99", spec={"activeDeadlineSeconds": 3})],
        "Job/app",
        ("activeDeadlineSeconds",),
    ),
    "cron": Case([cron(run="echo 'error: no bucket'; exit 1")], "CronJob/app", ("no bucket",)),
    "bare-pod": Case(
        [thing("v1", "Pod", "app", spec=template(image=MISSING_IMAGE)["spec"])],
        "Pod/app",
        ("nowhere",),
    ),
    "selector": Case(
        [workload(), service(selects="ap")], "Service/app", ("app=ap ",), "correct_selector"
    ),
    "port-name": Case(
        [workload(), service(target="www")], "Service/app", ("www",), "correct_target_port"
    ),
    "port-number": Case(
        [workload(readinessProbe=probe()), service(target=9000)],
        "Service/app",
        ("9000", "8080"),
        "correct_target_port",
    ),
    "ingress": Case(
        [workload(), service(), thing("networking.k8s.io/v1", "Ingress", "app", spec=BACKEND)],
        "Ingress/app",
        ("Service ap ",),
        "correct_name",
    ),
    "scaler": Case(
        [thing("autoscaling/v2", "HorizontalPodAutoscaler", "app", spec=SCALER)],
        "HorizontalPodAutoscaler/app",
        ("gone",),
    ),
    "upstream": Case(
        [
            workload("db", image=MISSING_IMAGE),
            service("db", "db"),
            workload(run="echo cannot connect to db:5432; exit 1"),
        ],
        "Deployment/db",
        ("nowhere",),
    ),
    "degraded": Case(
        [widget(conditions=[condition("Degraded", "True", "disk is full")])],
        "Widget/app",
        ("disk is full",),
    ),
    "nested": Case(
        [widget(parents=[{"conditions": [condition("Accepted", "False", "no listener")]}])],
        "Widget/app",
        ("no listener",),
    ),
    "health": Case([widget(health={"status": "Degraded"})], "Widget/app", ("Degraded",)),
    "referent": Case(
        [
            widget("base", conditions=[condition("Ready", "False", "bad key")]),
            widget(
                spec={"widgetRef": {"name": "base"}},
                conditions=[condition("Ready", "False", "waiting")],
            ),
        ],
        "Widget/base",
        ("bad key",),
    ),
    "ok-plain": Case([workload(readinessProbe=probe()), service()], None),
    "ok-zero": Case([workload(spec={"replicas": 0}), service()], None),
    "ok-job": Case([job(run="true")], None),
    "ok-cron": Case([cron(run="true"), service()], None),
    "ok-claim": Case([LATE_CLASS, claim("data", "late")], None),
    "ok-restarted": Case([workload(run=ONCE + SERVE, **mounting(emptyDir={}))], None),
    "ok-starting": Case(
        [workload(run=f"sleep 45; {SERVE}", startupProbe=probe(failureThreshold=200)), service()],
        None,
    ),
    "ok-windows": Case(
        [workload(kind="DaemonSet", pod={"nodeSelector": {"kubernetes.io/os": "windows"}})], None
    ),
    "ok-gated": Case([workload(pod={"schedulingGates": [{"name": "queue"}]})], None),
    "ok-undeclared": Case([workload(ports=[]), service(target=8080)], None),
    "ok-polarity": Case(
        [
            widget(
                conditions=[
                    condition("Degraded", "False"),
                    condition("Paused", "False"),
                    condition("Ready", "True"),
                ]
            )
        ],
        None,
    ),
    "ok-stale": Case(
        [widget(conditions=[condition("Ready", "False", observedGeneration=1)])],
        None,
        then=[
            widget(spec={"new": 1}, conditions=[condition("Ready", "False", observedGeneration=1)])
        ],
    ),
    "ok-paused": Case(
        [widget(conditions=[condition("Healthy", "False"), condition("Paused", "True")])], None
    ),
    "ok-nonsense": Case(
        [
            widget(conditions="Ready", health=[1]),
            widget("b", conditions=[None, 4, {"type": ["x"]}]),
        ],
        None,
    ),
}
