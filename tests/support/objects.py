"""Small manifests for the tests. None names a namespace."""

IMAGE = "localhost/busybox:1"


def config_map(name, data=None, **metadata):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, **metadata}, "data": data or {"a": "1"}}


def secret(name, **values):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": values}


def container(name="app", script=None, **fields):
    return {"name": name, "image": IMAGE, **({"command": ["sh", "-c", script]} if script else {}), **fields}


def pod_spec(*containers, **spec):
    return {"containers": list(containers) or [container()], "terminationGracePeriodSeconds": 1, **spec}


def pod(name, *containers, labels=None, **spec):
    metadata = {"name": name, **({"labels": labels} if labels else {})}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": pod_spec(*containers, **spec)}


def workload(kind, name, *containers, **spec):
    """Build a Deployment, StatefulSet, DaemonSet or ReplicaSet whose pods have the label app=name."""
    template = {"metadata": {"labels": {"app": name}}, "spec": pod_spec(*containers)}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template, **spec}
    return {"apiVersion": "apps/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def deployment(name, *containers, **spec):
    return workload("Deployment", name, *containers, **spec)


def job(name, script):
    template = {"spec": pod_spec(container(script=script), restartPolicy="Never")}
    spec = {"backoffLimit": 0, "template": template}
    return {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": spec}


def service(name, *ports, **spec):
    spec = {"ports": list(ports) or [{"port": 80}], **spec}
    return {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}


def crd(group, kind="Widget", **subresources):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema, "subresources": subresources}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [version],
        },
    }


def custom(group, name, kind="Widget", **fields):
    return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": {"name": name}, **fields}
