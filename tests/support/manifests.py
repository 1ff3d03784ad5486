"""Seeded sequences of manifests, and of edits that another writer makes to the live object in between."""

import base64
import random
import re


class Author:
    """Writes successive versions of one manifest. Each choice tends to stay as it was in the version before."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self._choices = {}

    def pick(self, key, *options):
        if key not in self._choices or self._random.random() < 0.25:
            self._choices[key] = self._random.choice(options)
        return self._choices[key]

    def some(self, key, *names, at_least=0):
        """Choose a few of the names, in any order."""
        count = self._random.randint(at_least, len(names))
        return self.pick(key, self._random.sample(names, count))

    def mapping(self, key, *names):
        return {name: self.pick(f"{key}.{name}", "1", "2") for name in self.some(key, *names)}


def without_empty(**fields):
    return {name: value for name, value in fields.items() if value not in (None, [], {})}


def container(author, name, volumes):
    env = [
        {"name": variable, "value": author.pick(f"{name}.{variable}", "1", "2")}
        for variable in author.some(f"{name}.env", "A", "B", "C", "THEIRS")
    ]
    ports = [
        without_empty(containerPort=port, protocol=author.pick(f"{name}.{port}", None, "TCP"))
        for port in author.some(f"{name}.ports", 80, 81, 82)
    ]
    mounted = [volume for volume in author.some(f"{name}.mounts", "v1", "v2") if volume in volumes]
    return without_empty(
        name=name,
        image=author.pick(f"{name}.image", "one:1", "two:2"),
        args=author.some(f"{name}.args", "-a", "-b"),
        env=env,
        ports=ports,
        volumeMounts=[{"name": volume, "mountPath": f"/{volume}"} for volume in mounted],
        resources=without_empty(limits=author.mapping(f"{name}.limits", "cpu", "memory")),
    )


def pod_template(author, **fixed):
    volumes = author.some("volumes", "v1", "v2")
    sources = ({"emptyDir": {}}, {"configMap": {"name": "c"}}, {"secret": {"secretName": "s"}})
    spread = {"maxSkew": author.pick("skew", 1, 2), "whenUnsatisfiable": "ScheduleAnyway"}
    spec = without_empty(
        containers=[container(author, name, volumes) for name in author.some("containers", "a", "b", "c", at_least=1)],
        initContainers=[container(author, name, volumes) for name in author.some("init", "i")],
        volumes=[{"name": name, **author.pick(f"source.{name}", *sources)} for name in volumes],
        imagePullSecrets=[{"name": name} for name in author.some("pull", "p1", "p2")],
        hostAliases=[{"ip": ip, "hostnames": ["h"]} for ip in author.some("aliases", "192.0.2.7", "192.0.2.8")],
        tolerations=[{"key": key, "operator": "Exists"} for key in author.some("tolerations", "t1", "t2")],
        topologySpreadConstraints=[{"topologyKey": key, **spread} for key in author.some("spread", "zone", "rack")],
        nodeSelector={"no": "such", **author.mapping("nodes", "disk")},
        **fixed,
    )
    return {"metadata": {"labels": {"app": "x", **author.mapping("pod labels", "a", "b")}}, "spec": spec}


def workload(author, **fields):
    return {"spec": without_empty(selector={"matchLabels": {"app": "x"}}, template=pod_template(author), **fields)}


def deployment(author):
    rolling = {"type": "RollingUpdate"}
    strategies = (None, {"type": "Recreate"}, rolling, {**rolling, "rollingUpdate": {"maxSurge": 2}})
    return workload(author, replicas=0, paused=True, strategy=author.pick("strategy", *strategies))


def cron_job(author):
    job = {"spec": {"template": pod_template(author, restartPolicy="Never")}}
    return {
        "spec": {"schedule": author.pick("schedule", "0 0 1 1 *", "0 0 2 2 *"), "suspend": True, "jobTemplate": job}
    }


def service(author):
    ports = [
        without_empty(
            name=f"p{port}",
            port=port,
            targetPort=author.pick(f"target.{port}", None, 8080),
            protocol=author.pick(f"protocol.{port}", None, "TCP", "UDP"),
        )
        for port in author.some("ports", 80, 81, 82, at_least=1)
    ]
    return {"spec": without_empty(clusterIP="None", ports=ports, selector=author.mapping("selector", "a", "b"))}


def secret(author):
    data = author.mapping("data", "a", "b", "c")
    return without_empty(data={key: base64.b64encode(value.encode()).decode() for key, value in data.items()})


def service_account(author):
    return without_empty(secrets=[{"name": name} for name in author.some("secrets", "a", "b")])


def budget(author):
    selector = {"matchLabels": {"app": "none", **author.mapping("selector", "a", "b")}}
    return {"spec": {"selector": selector, author.pick("limit", "minAvailable", "maxUnavailable"): 1}}


def role(author):
    rules = [
        {"apiGroups": [""], "resources": [name], "verbs": ["get"]} for name in author.some("rules", "pods", "nodes")
    ]
    return without_empty(rules=rules)


def widget(author):
    containers = [container(author, name, []) for name in author.some("containers", "a", "b")]
    return {"spec": without_empty(size=1, containers=containers, settings=author.mapping("settings", "a", "b"))}


def kinds(custom_group):
    """Return the API version, kind, plural and generator of each kind."""
    return [
        ("apps/v1", "Deployment", "deployments", deployment),
        ("apps/v1", "StatefulSet", "statefulsets", lambda author: workload(author, replicas=0)),
        ("apps/v1", "DaemonSet", "daemonsets", workload),
        ("batch/v1", "CronJob", "cronjobs", cron_job),
        ("v1", "Service", "services", service),
        ("v1", "ConfigMap", "configmaps", lambda author: without_empty(data=author.mapping("data", "a", "b", "c"))),
        ("v1", "Secret", "secrets", secret),
        ("v1", "ServiceAccount", "serviceaccounts", service_account),
        ("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets", budget),
        ("rbac.authorization.k8s.io/v1", "Role", "roles", role),
        (f"{custom_group}/v1", "Widget", "widgets", widget),
    ]


def metadata(author, name, kind):
    finalizers = author.some("finalizers", "example.test/a", "example.test/b") if kind == "ConfigMap" else None
    labels, annotations = author.mapping("labels", "a", "b"), author.mapping("annotations", "a", "b")
    return without_empty(name=name, labels=labels, annotations=annotations, finalizers=finalizers)


_THEIR_ITEMS = {
    "containers": {"name": "mesh", "image": "mesh:1"},
    "env": {"name": "THEIRS", "value": "theirs"},
    "volumes": {"name": "theirs", "emptyDir": {}},
    "imagePullSecrets": {"name": "theirs"},
    "hostAliases": {"ip": "192.0.2.9", "hostnames": ["theirs"]},
    "tolerations": {"key": "theirs", "operator": "Exists"},
    "secrets": {"name": "theirs"},
    "finalizers": "example.test/theirs",
    "args": "-theirs",
}
_THEIR_KEYS = ("labels", "annotations", "data", "settings", "nodeSelector")


def meddle(value, chance, name=""):
    """Edit a live object in place as webhooks, controllers and people do. `chance` is a seeded Random."""
    if isinstance(value, list):
        for item in value:
            meddle(item, chance)
        theirs = _THEIR_ITEMS.get(name)
        if name == "ports":
            theirs = {"name": "theirs", "port": 99} if "port" in value[0] else {"containerPort": 99}
        if theirs and not re.search("theirs|mesh|: 99", str(value), re.IGNORECASE) and chance.random() < 0.4:
            value.insert(chance.randint(0, len(value)), theirs)
        if name == "env" and chance.random() < 0.2:
            chance.shuffle(value)
    elif isinstance(value, dict):
        for key in sorted(value):
            meddle(value[key], chance, key)
        if name in _THEIR_KEYS and chance.random() < 0.4:
            value[chance.choice(["theirs", "a"])] = "dGhlaXJz"
        if name == "rollingUpdate" and value.get("maxUnavailable") == "25%" and chance.random() < 0.3:
            value["maxSurge"] = 3
        if name == "selector" and value.get("matchLabels", {}).get("app") == "none" and chance.random() < 0.5:
            value["matchLabels"]["theirs"] = "1"
        if "image" in value and chance.random() < 0.3:
            value.update(chance.choice([{"image": "drifted:1"}, {"workingDir": "/theirs"}]))
