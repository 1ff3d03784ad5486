"""Generates a bundle with the shape of kube-prometheus 0.14: 125 objects and 5 MB, most of it in ten CRDs."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Object = dict[str, Any]

_NAMESPACE = "bundle"
_GROUP = "bundle.example.test"
_RBAC = "rbac.authorization.k8s.io"
# The number of sections in the schema of each CRD.
_SECTIONS = (38, 32, 32, 32, 27, 25, 3, 3, 3, 1)
_WORDS = ("the", "name", "of", "secret", "that", "holds", "selector", "must", "be", "defined", "optional", "referent")


def write_bundle(directory: Path) -> int:
    """Write one file for each object, with the Namespace and the CRDs in setup/. Return how many there are."""
    chance = random.Random(0)
    setup = [_object("v1", "Namespace", _NAMESPACE, None), *_definitions(chance)]
    others = [*_components(), *_configuration(chance)]
    (directory / "setup").mkdir(parents=True)
    for place, objects in ((directory / "setup", setup), (directory, others)):
        for one in objects:
            text = yaml.dump(json.loads(json.dumps(one)), Dumper=yaml.CSafeDumper)
            (place / f"{one['metadata']['name']}-{one['kind']}.yaml").write_text(text)
    return len(setup) + len(others)


def _object(api_version: str, kind: str, name: str, namespace: str | None = _NAMESPACE, **fields: object) -> Object:
    labels = {f"app.kubernetes.io/{key}": "bundle" for key in ("component", "name", "part-of", "version")}
    metadata = {"name": name, "labels": labels, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def _text(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(_WORDS, k=words))


def _definitions(chance: random.Random) -> Iterator[Object]:
    def schema(*widths: int) -> Object:
        description = _text(chance, 25)
        if not widths:
            return {"type": "string", "description": description}
        properties = {f"field{number}": schema(*widths[1:]) for number in range(widths[0])}
        return {"type": "object", "description": description, "properties": properties, "required": ["field0"]}

    for number, sections in enumerate(_SECTIONS):
        properties = {"spec": schema(sections, 3, 4, 3), "rules": {"x-kubernetes-preserve-unknown-fields": True}}
        version = {"name": "v1", "served": True, "storage": True}
        spec = {
            "group": _GROUP,
            "scope": "Namespaced",
            "names": {"kind": f"Thing{number}", "plural": f"thing{number}s"},
            "versions": [{**version, "schema": {"openAPIV3Schema": {"type": "object", "properties": properties}}}],
        }
        yield _object(
            "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"thing{number}s.{_GROUP}", None, spec=spec
        )


def _components() -> Iterator[Object]:
    rules = [{"apiGroups": [""], "resources": [kind], "verbs": ["get", "list"]} for kind in ("pods", "nodes", "events")]
    for name in (f"component{number}" for number in range(8)):
        labels = {"app": name}
        container = {
            "name": "app",
            "image": "localhost/busybox:1",
            "args": [f"--flag{number}=value" for number in range(10)],
            "resources": {"requests": {"cpu": "10m", "memory": "20Mi"}},
            "volumeMounts": [{"name": f"v{number}", "mountPath": f"/v{number}"} for number in range(6)],
        }
        volumes = [{"name": f"v{number}", "configMap": {"name": f"dashboard{number}"}} for number in range(6)]
        template = {"metadata": {"labels": labels}, "spec": {"containers": [container], "volumes": volumes}}
        workload = {"replicas": 0, "selector": {"matchLabels": labels}, "template": template}
        yield _object("apps/v1", "Deployment", name, spec=workload)
        yield _object("v1", "Service", name, spec={"selector": labels, "ports": [{"port": 80}]})
        yield _object("v1", "ServiceAccount", name)
        yield _object("networking.k8s.io/v1", "NetworkPolicy", name, spec={"podSelector": {"matchLabels": labels}})
        subjects = [{"kind": "ServiceAccount", "name": name, "namespace": _NAMESPACE}]
        for kind, namespace in (("ClusterRole", None), ("Role", _NAMESPACE)):
            role = {"apiGroup": _RBAC, "kind": kind, "name": name}
            yield _object(f"{_RBAC}/v1", kind, name, namespace, rules=rules)
            yield _object(f"{_RBAC}/v1", f"{kind}Binding", name, namespace, roleRef=role, subjects=subjects)


def _configuration(chance: random.Random) -> Iterator[Object]:
    for number in range(29):
        panels = [{"id": panel, "title": _text(chance, 4), "query": _text(chance, 10)} for panel in range(200)]
        yield _object("v1", "ConfigMap", f"dashboard{number}", data={"dashboard.json": json.dumps(panels, indent=4)})
    for number in range(21):
        rules = [{"alert": _text(chance, 3), "expr": _text(chance, 40), "for": "15m"} for _rule in range(25)]
        yield _object(f"{_GROUP}/v1", f"Thing{8 + number % 2}", f"rules{number}", rules=rules)
