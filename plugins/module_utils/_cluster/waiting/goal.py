"""What a task waits for: the readiness of the kind, or a condition and fields in its place."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..._objects.groups import is_custom
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.module import Options, Params
from ..client.api import Api
from ..client.discovery import Resource
from ..client.errors import ApiError, RequestError, explained
from ..client.ref import EVENTS, PODS, Ref
from . import fields as field_tests
from . import readiness, schema

if TYPE_CHECKING:
    from .fields import FieldTest
    from .readiness import Verdict

_FIELD_TESTS_OPTION = {
    "type": "list",
    "elements": "dict",
    "options": {
        "path": {"type": "str", "required": True},
        "value": {"type": "raw"},
        "one_of": {"type": "list", "elements": "raw"},
        "not_value": {"type": "raw"},
        "min": {"type": "float"},
        "max": {"type": "float"},
        "regex": {"type": "str"},
        "equals_path": {"type": "str"},
    },
}
STRICT_WAIT_OPTIONS: Options = {
    "wait_strict": {"type": "bool", "default": False},
    "wait_fields": _FIELD_TESTS_OPTION,
    "wait_fail_fields": _FIELD_TESTS_OPTION,
}

_STORAGE_CLASSES = Resource("storage.k8s.io/v1", "StorageClass", "storageclasses", False)
_ON_FIRST_USE = "WaitForFirstConsumer"
_NO_STATUS = "its controller has reported no status yet"


@dataclass(frozen=True)
class Goal:
    condition: Mapping[str, Any] | None = None
    fields: tuple[FieldTest, ...] = ()
    fail_fields: tuple[FieldTest, ...] = ()
    # Also wait for what a healthy cluster may never provide: any status, a binding, an outside address.
    strict: bool = False

    @classmethod
    def of(cls, params: Params) -> Goal:
        tests = {}
        for option in ("wait_fields", "wait_fail_fields"):
            tests[option] = tuple(field_tests.FieldTest(entry, option) for entry in params.get(option) or ())
            if tests[option] and not params.get("wait"):
                raise CoreException(f"{option} needs wait: true")
        condition = params["wait_condition"] if dig(params.get("wait_condition"), "type") else None
        return cls(condition, tests["wait_fields"], tests["wait_fail_fields"], bool(params.get("wait_strict")))

    def judge(self, api: Api, resource: Resource, live: Object) -> Verdict:
        """Ask the server only where the object alone does not tell."""
        try:
            if failure := self.field_failure(live):
                return failure
            if self.condition or self.fields:
                return self._as_specified(api, resource, live)
            return self._by_kind(api, resource, live)
        except RequestError as error:
            return readiness.not_yet(str(error))

    def field_failure(self, live: Object) -> Verdict | None:
        return next((readiness.failed(why) for test in self.fail_fields if (why := test.failure(live))), None)

    def _as_specified(self, api: Api, resource: Resource, live: Object) -> Verdict:
        verdicts = [readiness.condition_met(live, self.condition)] if self.condition else []
        verdicts += [test.verdict(live, lambda: schema.schema_of(api, resource)) for test in self.fields]
        unmet = [verdict for verdict in verdicts if not verdict.ready]
        if not unmet:
            # Where a status is yet to come, its missing counts are unknown and not 0.
            if any(test.reads_status for test in self.fields) and self._awaits_status(api, resource, live):
                return readiness.not_yet(_NO_STATUS)
            return readiness.READY
        # An object that has failed will never meet them.
        return next((verdict for verdict in (*unmet, readiness.readiness(live, resource)) if verdict.failed), unmet[0])

    def _by_kind(self, api: Api, resource: Resource, live: Object) -> Verdict:
        verdict = readiness.readiness(live, resource)
        if resource.group_kind == readiness.CLAIM and dig(live, "status", "phase") == "Pending" and not self.strict:
            return readiness.ready_if(_awaits_first_use(api, live), verdict.why)
        if not verdict.ready:
            return verdict
        if self._awaits_status(api, resource, live):
            return readiness.not_yet(_NO_STATUS)
        if self.strict and resource.group_kind == "Service" and dig(live, "spec", "type") == "LoadBalancer":
            addresses = dig(live, "status", "loadBalancer", "ingress") or dig(live, "spec", "externalIPs")
            return readiness.ready_if(addresses, "it has no address yet")
        return verdict

    def _awaits_status(self, api: Api, resource: Resource, live: Object) -> bool:
        """Many kinds, such as ServiceMonitor, have a status subresource that nobody writes."""
        if live.get("status") or not is_custom(resource.api_version):
            return False
        if self.strict and "status" in resource.subresources:
            return True
        if _is_passive(resource, live):
            return False
        of_kind = schema.schema_of(api, resource)
        return of_kind.declares("status", "conditions") or of_kind.declares("status", "observedGeneration")


def _is_passive(resource: Resource, live: Object) -> bool:
    """The schemas of these promise conditions, which their controllers leave out."""
    is_helm_repository = resource.group_kind == "HelmRepository.source.toolkit.fluxcd.io"
    return resource.group.endswith(".istio.io") or (is_helm_repository and dig(live, "spec", "type") == "oci")


def _awaits_first_use(api: Api, claim: Object) -> bool:
    # A claim that names its volume is bound without a pod.
    if dig(claim, "metadata", "deletionTimestamp") or dig(claim, "spec", "volumeName"):
        return False
    with explained("Failed to find out whether it waits for its first pod"):
        return _binds_on_first_use(api, claim) and not _is_used(api, claim)


def _binds_on_first_use(api: Api, claim: Object) -> bool:
    metadata = claim["metadata"]
    name = dig(metadata, "annotations", "volume.beta.kubernetes.io/storage-class")
    name = name or dig(claim, "spec", "storageClassName")
    if not name:
        return False
    try:
        return bool(dig(api.get(Ref(_STORAGE_CLASSES, name=name)), "volumeBindingMode") == _ON_FIRST_USE)
    except ApiError as error:
        if error.status != 403:
            raise
    # The user of one namespace may not read classes. The controller says the same in an event.
    about_claim = f"involvedObject.uid={metadata['uid']},reason={_ON_FIRST_USE}"
    return bool(api.items(Ref(EVENTS, metadata["namespace"], field_selector=about_claim)))


def _is_used(api: Api, claim: Object) -> bool:
    metadata = claim["metadata"]
    # The claim of an ephemeral volume belongs to its pod, which does not name it.
    if any(owner.get("kind") == "Pod" for owner in metadata.get("ownerReferences") or ()):
        return True
    pods = api.items(Ref(PODS, metadata["namespace"], field_selector="status.phase!=Succeeded,status.phase!=Failed"))
    volumes = [volume for pod in pods for volume in dig(pod, "spec", "volumes") or ()]
    return any(dig(volume, "persistentVolumeClaim", "claimName") == metadata["name"] for volume in volumes)
