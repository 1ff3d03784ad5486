"""The order in which an application's objects are written and removed."""

from __future__ import annotations

import collections
import enum
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from .._runtime.data import Object, dig
from .._runtime.errors import CoreException
from .documents import origin_of
from .groups import group_of, is_custom

CRD = "CustomResourceDefinition"

# The first one that a document has counts.
_WAVE_ANNOTATIONS = ("kubernetes.core/wave", "argocd.argoproj.io/sync-wave")
_WAVE = re.compile(r"\s*[+-]?[0-9]{1,18}\s*")


class Stage(enum.IntEnum):
    """The order in which the documents of an application are written."""

    NAMESPACES = 0
    DEFINITIONS = 1
    POLICIES_AND_ACCOUNTS = 2
    CONFIGURATION = 3
    OTHER = 4
    # Until what serves them runs, these would block other writes.
    EXTENSIONS = 5


_STAGES = {
    "Namespace": Stage.NAMESPACES,
    CRD: Stage.DEFINITIONS,
    "PriorityClass": Stage.POLICIES_AND_ACCOUNTS,
    "RuntimeClass": Stage.POLICIES_AND_ACCOUNTS,
    "StorageClass": Stage.POLICIES_AND_ACCOUNTS,
    "ResourceQuota": Stage.POLICIES_AND_ACCOUNTS,
    "LimitRange": Stage.POLICIES_AND_ACCOUNTS,
    "ServiceAccount": Stage.POLICIES_AND_ACCOUNTS,
    "Role": Stage.POLICIES_AND_ACCOUNTS,
    "ClusterRole": Stage.POLICIES_AND_ACCOUNTS,
    "RoleBinding": Stage.CONFIGURATION,
    "ClusterRoleBinding": Stage.CONFIGURATION,
    "Secret": Stage.CONFIGURATION,
    "ConfigMap": Stage.CONFIGURATION,
    "PersistentVolume": Stage.CONFIGURATION,
    "PersistentVolumeClaim": Stage.CONFIGURATION,
    "Service": Stage.CONFIGURATION,
    "APIService": Stage.EXTENSIONS,
    "MutatingWebhookConfiguration": Stage.EXTENSIONS,
    "ValidatingWebhookConfiguration": Stage.EXTENSIONS,
}
_SHORT_NAMES_AND_IRREGULAR_PLURALS = {
    "ns": "Namespace",
    "crd": CRD,
    "crds": CRD,
    "pc": "PriorityClass",
    "priorityclasses": "PriorityClass",
    "runtimeclasses": "RuntimeClass",
    "sc": "StorageClass",
    "storageclasses": "StorageClass",
    "quota": "ResourceQuota",
    "limits": "LimitRange",
    "sa": "ServiceAccount",
    "cm": "ConfigMap",
    "pv": "PersistentVolume",
    "pvc": "PersistentVolumeClaim",
    "svc": "Service",
}
_KINDS_BY_SPELLING = {
    **{spelling: kind for kind in _STAGES for spelling in (kind, kind.lower(), f"{kind.lower()}s")},
    **_SHORT_NAMES_AND_IRREGULAR_PLURALS,
}


def built_in_kind(document: Object) -> str | None:
    """Return which of the kinds above the document is. Discovery cannot be asked before the first stage is written."""
    if is_custom(str(document.get("apiVersion"))):
        return None
    return _KINDS_BY_SPELLING.get(str(document.get("kind")))


def stage_of(document: Object) -> Stage:
    return _STAGES.get(built_in_kind(document) or "", Stage.OTHER)


def waves(documents: Sequence[Object], first_namespaces: Collection[str | None] = ()) -> list[list[list[int]]]:
    """Return the stages of each wave, as indexes. No document depends on one of its own stage or of a later one."""
    return _grouped(documents, _wave_numbers(documents, first_namespaces), stage_of)


def removal_stages(objects: Sequence[Object]) -> list[list[int]]:
    """Return indexes in the reverse order of writing. A custom object goes before the operator that finalizes it."""

    def rank(member: Object) -> tuple[int, bool]:
        return -stage_of(member), not is_custom(str(member.get("apiVersion")))

    numbers = [-number for number in _wave_numbers(objects, ())]
    return [stage for wave in _grouped(objects, numbers, rank) for stage in wave]


def check_wave(document: Object) -> None:
    annotation, value = _wave_annotation(document)
    if not (isinstance(value, str) and _WAVE.fullmatch(value)):
        raise CoreException(
            f'{origin_of(document)}: the annotation {annotation} must be an integer in quotes, such as "-1", '
            f"not {value!r}."
        )


def _grouped(
    documents: Sequence[Object], wave_numbers: Sequence[int], rank: Callable[[Object], object]
) -> list[list[list[int]]]:
    occurrences: collections.Counter[object] = collections.Counter()
    groups: dict[int, dict[Any, list[int]]] = {number: {} for number in sorted(wave_numbers)}
    for index, (document, number) in enumerate(zip(documents, wave_numbers)):
        # A second document for the same object waits for the first.
        name, namespace = dig(document, "metadata", "name"), dig(document, "metadata", "namespace")
        identity = str((built_in_kind(document) or document.get("kind"), namespace, name)) if name else index
        occurrences[identity] += 1
        groups[number].setdefault((rank(document), occurrences[identity]), []).append(index)
    return [[stages[key] for key in sorted(stages)] for stages in groups.values()]


def _wave_numbers(documents: Sequence[Object], first_namespaces: Collection[str | None]) -> list[int]:
    """A Namespace or a CRD moves up to the first wave that needs it."""
    numbers = [_wave_of(document) for document in documents]
    needed_in = {f"Namespace {name}": min(numbers, default=0) for name in first_namespaces}
    for number, document in sorted(zip(numbers, documents), key=lambda pair: pair[0]):
        needed_in.setdefault(f"Namespace {dig(document, 'metadata', 'namespace')}", number)
        needed_in.setdefault(f"{CRD} {document.get('kind')}.{group_of(str(document.get('apiVersion')))}", number)
    for index, document in enumerate(documents):
        for name in _provided_by(document):
            numbers[index] = min(numbers[index], needed_in.get(name, numbers[index]))
    return numbers


def _provided_by(document: Object) -> list[str]:
    if built_in_kind(document) == "Namespace":
        return [f"Namespace {dig(document, 'metadata', 'name')}"]
    if built_in_kind(document) == CRD:
        spellings = [dig(document, "spec", "names", key) for key in ("kind", "plural", "singular")]
        return [f"{CRD} {spelling}.{dig(document, 'spec', 'group')}" for spelling in spellings]
    return []


def _wave_of(document: Object) -> int:
    """Anyone can edit the annotation of a live object, and that must not block its removal."""
    value = str(_wave_annotation(document)[1])
    return int(value) if _WAVE.fullmatch(value) else 0


def _wave_annotation(document: Object) -> tuple[str, object]:
    for annotation in _WAVE_ANNOTATIONS:
        if (value := dig(document, "metadata", "annotations", annotation)) is not None:
            return annotation, value
    return _WAVE_ANNOTATIONS[0], "0"
