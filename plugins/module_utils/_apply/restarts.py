"""The `restart_on_config_change` option. docs/applying.md gives the format of its annotations.

A workload keeps a digest of each ConfigMap and Secret that its pods started with. That is outside the pod template, so
recording it restarts nothing. When a digest differs, one write stores the new digests and stamps the template.
"""

from __future__ import annotations

import contextlib
import hashlib
import hmac
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.discovery import KindNotFound
from .._cluster.client.errors import explained
from .._cluster.client.ref import CONFIG_MAPS, SECRETS, Ref
from .._objects.fieldpath import FieldPath
from .._objects.groups import is_custom
from .._objects.merging.ignore_fields import with_fields_of
from .._runtime.data import Object, deep_merge, dig, dig_list
from .._runtime.errors import CoreException

DIGESTS = "kubernetes.core/config-digests"
# Holds the digests of what a workload has just begun to track, until its own write has stored them. It is an annotation
# of its own, because a server-side apply would conflict with a patch of the other.
BASELINE = "kubernetes.core/config-baseline"
STAMP = "kubernetes.core/config-restart"

_WORKLOADS = ("Deployment.apps", "StatefulSet.apps", "DaemonSet.apps")
_CONFIGURATION = {"ConfigMap": CONFIG_MAPS, "Secret": SECRETS}
# The keys under which a volume or a variable has the `name` of its source.
_REFERENCES = {
    "configMap": "ConfigMap",
    "configMapRef": "ConfigMap",
    "configMapKeyRef": "ConfigMap",
    "secret": "Secret",
    "secretRef": "Secret",
    "secretKeyRef": "Secret",
}

# A namespace, and a name such as ConfigMap/settings.
Key = tuple[object, str]


@dataclass
class _Workload:
    ref: Ref
    # As it was before the task, and empty if it is new.
    live: Object
    # The task's configuration that its pods read, or will read.
    tracked: list[str]
    baseline: dict[str, str]


class Restarts:
    def __init__(self, api: Api, definitions: Sequence[Object], ignore_fields: Sequence[FieldPath]) -> None:
        """Read the task's workloads."""
        annotations = _annotations("digests", "stamp")
        if with_fields_of({}, annotations, ignore_fields) != annotations:
            raise CoreException("restart_on_config_change cannot work if ignore_fields covers its annotations")
        # For the index of each workload, those of the documents that must be written before it.
        self.needs: dict[int, list[int]] = {}
        # The writes of baselines that are still in place.
        self.baselines: dict[Key, Change] = {}
        self._api = api
        self._workloads: dict[Key, _Workload] = {}
        # The digest of each configuration before the task's first write of it, and after the last.
        self._before: dict[Key, str] = {}
        self._after: dict[Key, str] = {}
        refs = dict(_refs(api, definitions))
        configuration: dict[Key, list[int]] = {}
        for index, ref in refs.items():
            if ref.resource.group_kind in _CONFIGURATION:
                configuration.setdefault(_key(ref), []).append(index)
        for index, ref in refs.items():
            if ref.resource.group_kind in _WORKLOADS:
                live = self._get(ref)
                workload = self._workloads.setdefault(_key(ref), _Workload(ref, live, [], _stored(live, BASELINE)))
                names = {*workload.tracked, *_read_by(workload.live), *_read_by(definitions[index])}
                workload.tracked = sorted(name for name in names if (ref.namespace, name) in configuration)
                self.needs[index] = [one for name in workload.tracked for one in configuration[ref.namespace, name]]

    def record_baselines(self) -> None:
        """Before any configuration is written, so that an interrupted run cannot hide a change from the next."""
        for key, workload in self._workloads.items():
            known = {**workload.baseline, **_stored(workload.live, DIGESTS)}
            unknown = _read_by(workload.live).intersection(workload.tracked) - known.keys()
            if not unknown or self._api.dry_run:
                continue
            for kind, _slash, name in (name.partition("/") for name in unknown):
                found = self._get(Ref(_CONFIGURATION[kind], workload.ref.namespace, name))
                workload.baseline[f"{kind}/{name}"] = _digest(found)
            patched = self._set_baseline(workload.ref, _text(workload.baseline))
            self.baselines[key] = Change(workload.ref, "update", workload.live, patched)

    def tracks(self, ref: Ref) -> bool:
        return _key(ref) in self._workloads

    def stamped(self, ref: Ref, body: Object) -> Object:
        """Return a document with the annotations, if it is a workload's."""
        workload = self._workloads.get(_key(ref))
        if workload is None:
            return body
        live, namespace = workload.live, ref.namespace
        stored = _stored(live, DIGESTS)
        current = {name: self._after[namespace, name] for name in workload.tracked if (namespace, name) in self._after}
        digests = stored
        if not current.items() <= stored.items():
            kept = {name: stored[name] for name in _read_by(live) if name in stored}
            digests = {**workload.baseline, **kept, **current}
        started_with = {**workload.baseline, **stored}
        stamp = dig(live, "spec", "template", "metadata", "annotations", STAMP)
        for name in _read_by(live).intersection(current):
            before = self._before[namespace, name]
            if current[name] != before or current[name] != started_with.get(name, before):
                stamp = hashlib.sha256(f"{stamp} {_text(digests)}".encode()).hexdigest()[:32]
                break
        return deep_merge(body, _annotations(_text(digests) if digests else None, stamp))

    def finish(self, change: Change) -> Change:
        """Take note of a write, and return it as it counts for the task."""
        key = _key(change.ref)
        if change.ref.resource.group_kind in _CONFIGURATION:
            self._before.setdefault(key, _digest(change.before))
            self._after[key] = _digest(change.after)
        elif key in self._workloads and _stored(change.after, BASELINE) and not self._api.dry_run:
            change = replace(change, after=self._set_baseline(change.ref, None))
        if baseline := self.baselines.pop(key, None):
            change = replace(change, before=baseline.before)
        return change

    def _get(self, ref: Ref) -> Object:
        with explained("Failed to retrieve requested object", ref):
            return self._api.get(ref) or {}

    def _set_baseline(self, ref: Ref, text: str | None) -> Object:
        with explained("Failed to patch object", ref):
            return self._api.patch(ref, {"metadata": {"annotations": {BASELINE: text}}})


def _refs(api: Api, definitions: Sequence[Object]) -> Iterator[tuple[int, Ref]]:
    """Leave out custom kinds, and documents that will fail in their own turn."""
    for index, definition in enumerate(definitions):
        metadata = definition["metadata"]
        if metadata.get("name") and not is_custom(str(definition.get("apiVersion"))):
            with contextlib.suppress(KindNotFound):
                resource = api.discovery.find_now(definition.get("kind"), definition.get("apiVersion"))
                yield index, api.ref(resource, metadata.get("namespace"), metadata["name"])


def _key(ref: Ref) -> Key:
    return ref.namespace, f"{ref.resource.group_kind}/{ref.name}"


def _read_by(workload: Object) -> set[str]:
    """Return the ConfigMaps and Secrets from which the pods get variables or files."""
    pod = dig(workload, "spec", "template", "spec")
    volumes = dig_list(pod, "volumes")
    sources = [*volumes, *(source for volume in volumes for source in dig_list(volume, "projected", "sources"))]
    for container in (*dig_list(pod, "containers"), *dig_list(pod, "initContainers")):
        sources += dig_list(container, "envFrom")
        sources += [dig(variable, "valueFrom") for variable in dig_list(container, "env")]
    names = [("Secret", dig(volume, "secret", "secretName")) for volume in volumes]
    names += [(kind, dig(source, key, "name")) for source in sources for key, kind in _REFERENCES.items()]
    return {f"{kind}/{name}" for kind, name in names if name}


def _digest(configuration: Object) -> str:
    """A Secret's is keyed with its UID, which the workload does not hold, so that it confirms no guess."""
    if not configuration:
        return ""
    key = str(dig(configuration, "metadata", "uid")) if configuration.get("kind") == "Secret" else ""
    content = [configuration.get(field) or {} for field in ("data", "binaryData", "stringData")]
    return hmac.new(key.encode(), json.dumps(content, sort_keys=True).encode(), "sha256").hexdigest()[:32]


def _annotations(digests: str | None, stamp: str | None) -> Object:
    overlay: Object = {}
    if digests:
        overlay["metadata"] = {"annotations": {DIGESTS: digests}}
    if stamp:
        overlay["spec"] = {"template": {"metadata": {"annotations": {STAMP: stamp}}}}
    return overlay


def _text(digests: dict[str, str]) -> str:
    return " ".join(["v1", *(f"{name}={digest}" for name, digest in sorted(digests.items()))])


def _stored(workload: Object, annotation: str) -> dict[str, str]:
    words = str(dig(workload, "metadata", "annotations", annotation)).split()
    return {name: digest for name, _equals, digest in (word.partition("=") for word in words[1:])}
