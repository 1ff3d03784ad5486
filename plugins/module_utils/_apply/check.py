"""Check mode and `preflight`. In a dry run, the server does not know what earlier documents would have written.

A check never refuses what the real run accepts. What the server cannot judge yet is shown from the manifest.
"""

from __future__ import annotations

import re
from dataclasses import replace

from .._cluster.client.api import Api
from .._cluster.client.change import Change
from .._cluster.client.discovery import KindNotFound, Resource
from .._cluster.client.errors import ApiError, explained
from .._cluster.client.ref import Ref
from .._objects.groups import group_of
from .._objects.merging.ignore_fields import with_fields_of
from .._objects.ordering import CRD, built_in_kind
from .._runtime.data import Object, deep_merge, dig, dig_list
from .._runtime.errors import CoreException
from . import writes
from .new_kinds import resources_of
from .options import TaskOptions
from .results import Document
from .upsert import upsert, warn_of_missing
from .write_options import WriteOptions

# The refusals that a change to an object of each kind can lift. Only the message tells their causes apart.
_REFUSALS = {
    "LimitRange": "usage per|limit to request ratio per|failed quota",
    "ResourceQuota": "exceeded quota|failed quota",
    "Namespace": "violates PodSecurity|admission webhook|failed calling webhook|ValidatingAdmissionPolicy",
    "StorageClass": "must support resize",
    "ValidatingAdmissionPolicy": "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding": "ValidatingAdmissionPolicy",
    "MutatingWebhookConfiguration": "admission webhook|failed calling webhook",
    "ValidatingWebhookConfiguration": "admission webhook|failed calling webhook",
}
_PROGRAMS = ("Deployment", "StatefulSet", "DaemonSet", "Job", "Pod", "APIService")
# A server-side apply of a field that the schema lacks is answered with 500.
_SCHEMA_REFUSALS = (400, 422, 500)


class Check:
    def __init__(self, options: TaskOptions) -> None:
        self._options = options
        # Whether the real run gives a program that the task starts the time to add kinds and namespaces.
        self.leaves_time = False
        self._starts_program = False
        self._created: dict[Ref, Object] = {}
        self._new_namespaces: set[str | None] = set()
        # By group and by each spelling of the kind: its resource in every version that the task's CRD serves.
        self._defined: dict[tuple[str, str], list[Resource]] = {}
        self._redefined: set[str] = set()
        # The kind of each changed policy, and the namespace in which it holds.
        self._policies: set[tuple[str, str | None]] = set()
        self._addresses: dict[str, Ref] = {}
        self._freed_addresses: set[str] = set()

    def may_bring_kind(self, definition: Object) -> bool:
        return self._starts_program or self._defined_versions(definition) is not None

    def write_unserved(self, api: Api, document: Document, error: KindNotFound) -> Change | None:
        """Predict the write of an object whose kind the server does not serve."""
        definition = document.definition
        api_version, versions = str(definition.get("apiVersion")), self._defined_versions(definition)
        resource = next((version for version in versions or () if version.api_version == api_version), None)
        if resource is None and (versions is not None or not error.may_lack_crd):
            raise error
        if self._options.write.must_exist:
            warn_of_missing(api, definition)
            return None
        if resource is None:
            self._refuse_or_warn(api, error, f"{definition['kind']} {document.name}")
            resource = Resource(api_version, str(definition["kind"]), "", bool(document.namespace))
        ref = api.ref(resource, document.namespace, document.name)
        if ref.lacks_namespace:
            raise CoreException(f"Failed to {self._options.write.creation_method} object: {ref.namespace_advice}")
        document.unchecked = "its kind does not exist yet"
        return self._noted(self._from_manifest(ref, definition, self._created.get(ref)))

    def write(
        self, api: Api, document: Document, ref: Ref, body: Object, options: WriteOptions, live: Object | None
    ) -> Change | None:
        if created := self._created.get(ref.sub(None)):
            document.unchecked = "an earlier document would create it"
            return self._noted(self._from_manifest(ref, body, created))
        try:
            change = upsert(self.trial_api(api, ref), ref, body, options, live)
        except ApiError as error:
            if error.lacks_namespace:
                self._check_without_namespace(api, ref, body, error)
                document.unchecked = "its namespace does not exist yet"
                change = self._from_manifest(ref, body, None)
            elif cause := self._lifted_by(error, ref, body):
                document.unchecked = f"it depends on {cause} that the task would write first"
                api.warn(f"The server could not check {ref}, because {document.unchecked}.")
                with explained("Failed to retrieve requested object", ref):
                    change = self._from_manifest(ref, body, api.get(ref) if ref.name else None)
            else:
                raise
        if change and ref.resource.group_kind == "Service":
            self._claim_addresses(change, body)
        return self._noted(change) if change else None

    def trial_api(self, api: Api, ref: Ref) -> Api:
        """The server would drop a field that only the new schema has, and the diff would miss it."""
        return replace(api, field_validation="Strict") if ref.resource.group_kind in self._redefined else api

    def _defined_versions(self, definition: Object) -> list[Resource] | None:
        return self._defined.get((group_of(str(definition.get("apiVersion"))), str(definition.get("kind"))))

    def _from_manifest(self, ref: Ref, body: Object, live: Object | None) -> Change:
        options = self._options.write
        if not live:
            return Change(ref, options.creation_method, {}, dict(body))
        if options.create_only:
            return Change(ref, options.creation_method, live, live)
        after = deep_merge(live, with_fields_of(live, body, options.ignore_fields))
        return Change(ref, options.update_method, live, after)

    def _refuse_or_warn(self, api: Api, error: CoreException, subject: object) -> None:
        """In check mode, an earlier task may have created what is missing. A real run's preflight knows better."""
        if not (self._options.check_mode or (self._starts_program and self.leaves_time)):
            raise error
        api.warn(f"The server could not check {subject}, which would be created: {error}")

    def _check_without_namespace(self, api: Api, ref: Ref, body: Object, error: ApiError) -> None:
        """`preflight` has the object validated in another namespace. Only a fault of the document counts."""
        options = self._options
        if options.preflight:
            moved = deep_merge(body, {"metadata": {"namespace": "default"}})
            try:
                with explained(f"Failed to {options.write.creation_method} object", ref):
                    writes.create(api, replace(ref, scope="default"), moved, options.write)
            except ApiError as refusal:
                names_field = refusal.status == 422 and any(cause.get("field") for cause in refusal.causes)
                if (refusal.status == 400 or names_field) and not self._lifted_by(refusal, ref, body):
                    raise
        if ref.namespace not in self._new_namespaces:
            self._refuse_or_warn(api, error, ref)

    def _lifted_by(self, error: ApiError, ref: Ref, body: Object) -> str | None:
        """Name an earlier document that may lift the refusal."""
        if ref.resource.group_kind in self._redefined and error.status in _SCHEMA_REFUSALS:
            return f"a {CRD}"
        for kind, namespace in list(self._policies):
            if namespace in (None, ref.namespace) and re.search(_REFUSALS[kind], error.message):
                return f"a {kind}"
        if "already allocated" in error.message and _addresses_of(body) & self._freed_addresses:
            return "a Service"
        if "failed calling webhook" in error.message and self._starts_program:
            return "a workload"
        # Admission refuses a pod whose ServiceAccount or PriorityClass is missing, and a binding without its role.
        if error.status in (403, 404) and " found" in error.message:
            for created in list(self._created):
                if created.namespace in (None, ref.namespace) and _is_named_in(error.message, created):
                    return f"a {created.resource.kind}"
        return None

    def _claim_addresses(self, change: Change, body: Object) -> None:
        """A dry run allocates nothing, so the server would give one port to two new Services."""
        ref, wanted = change.ref, _addresses_of(body)
        released = _addresses_of(change.before) - _addresses_of(change.after)
        self._freed_addresses |= released
        for address in released:
            self._addresses.pop(address, None)
        for address in sorted(wanted):
            if (holder := self._addresses.setdefault(address, ref)) != ref:
                raise CoreException(f"Failed to {change.method} object: {holder} has the {address} too [{ref}]")

    def _noted(self, change: Change) -> Change:
        ref, after = change.ref, change.after
        if change.before == after or not ref.name:
            return change
        kind = ref.resource.kind
        if not change.before or ref in self._created:
            self._created[ref] = after
        self._starts_program |= kind in _PROGRAMS
        if kind in _REFUSALS:
            self._policies.add((kind, ref.name if kind == "Namespace" else ref.namespace))
        if built_in_kind(after) == "Namespace":
            self._new_namespaces.add(ref.name)
        elif built_in_kind(after) == CRD and after["spec"] != change.before.get("spec"):
            spec, names = after["spec"], after["spec"]["names"]
            for spelling in (names["kind"], names["plural"], names.get("singular"), *names.get("shortNames", ())):
                self._defined[spec["group"], spelling] = resources_of(spec)
            if change.before:
                self._redefined.add(f"{names['kind']}.{spec['group']}")
        return change


def _is_named_in(message: str, ref: Ref) -> bool:
    kind, name = ref.resource.kind.removeprefix("Cluster"), str(ref.name)
    return name in message and bool(re.search(rf'{kind}\S* (with name )?"?{re.escape(name)}[" ]', message, re.I))


def _addresses_of(service: Object) -> set[str]:
    """Return what a Service asks for that no other can have."""
    ports = [dig(port, "nodePort") for port in dig_list(service, "spec", "ports")]
    ports.append(dig(service, "spec", "healthCheckNodePort"))
    addresses = [dig(service, "spec", "clusterIP"), *dig_list(service, "spec", "clusterIPs")]
    return {
        *(f"nodePort {port}" for port in ports if port),
        *(f"clusterIP {address}" for address in addresses if address and address != "None"),
    }
