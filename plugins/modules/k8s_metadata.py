#!/usr/bin/python
# Copyright (c) kubernetes.core contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: k8s_metadata
short_description: Set labels and annotations, and remove finalizers
version_added: 6.8.0
description:
  - Sets or removes labels and annotations of existing objects, as C(kubectl label --overwrite) and
    C(kubectl annotate --overwrite) do. Keys that the task does not name stay as they are.
  - Removes named finalizers from objects that are being deleted.
  - The task selects one object by O(name), or several by O(label_selectors) and O(field_selectors). It never creates an
    object, and leaves alone one that another writer takes out of the selection while the task runs.
extends_documentation_fragment:
  - kubernetes.core.k8s_name_options
  - kubernetes.core.k8s_all_namespaces_options
  - kubernetes.core.k8s_auth_options
  - kubernetes.core.k8s_connection_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes.k8s_group
options:
  kind:
    description: The kind of the objects. Its plural, singular or short name works too.
    type: str
    required: true
  name:
    description:
      - The name of the object. The task fails if the object does not exist, unless O(remove_finalizers) is set.
    type: str
  namespace:
    description:
      - The namespace of the objects. A namespaced kind requires it, unless O(all_namespaces) or
        O(use_context_namespace) is set.
    type: str
  label_selectors:
    description:
      - Label selectors that an object must all match, such as V(app=web). An empty selector is refused.
    type: list
    elements: str
  field_selectors:
    description:
      - Field selectors that an object must all match, such as V(spec.nodeName=worker-3). An empty selector is refused.
    type: list
    elements: str
  labels:
    description:
      - The labels to set. A value of V(null) removes the label.
      - Whole numbers and booleans are stored as text. A decimal number must be in quotes.
    type: dict
  annotations:
    description: The annotations to set, written like O(labels). A value of V(null) removes the annotation.
    type: dict
  remove_finalizers:
    description:
      - The names of finalizers to remove from objects that are being deleted. Other finalizers stay.
      - The cleanup that a finalizer stands for is skipped, so external resources may be left behind.
      - If the object given by O(name) has one of these finalizers and is not being deleted, the task fails. In check
        mode, and for an object that a selector has matched, the finalizer stays and the task warns.
      - For a Namespace, this also covers C(spec.finalizers).
    type: list
    elements: str
seealso:
  - module: kubernetes.core.k8s
  - module: kubernetes.core.k8s_json_patch
  - module: kubernetes.core.k8s_taint
"""

EXAMPLES = r"""
- name: Set one label of a node, and remove another
  kubernetes.core.k8s_metadata:
    kind: Node
    name: worker-3
    labels:
      disk: ssd
      maintenance: null

- name: Annotate every Service of an application
  kubernetes.core.k8s_metadata:
    kind: Service
    namespace: shop
    label_selectors:
      - app=web
    annotations:
      example.com/owner: team-shop

- name: Let a deletion finish although the operator is gone
  kubernetes.core.k8s_metadata:
    api_version: example.com/v1
    kind: Database
    name: orders
    namespace: shop
    remove_finalizers:
      - example.com/backup
"""

RETURN = r"""
resources:
  description:
    - The selected objects after the change. Each has its C(apiVersion) and C(kind), and in C(metadata) its name,
      namespace, labels, annotations and finalizers.
    - After a failure, these are the objects that the task had handled by then.
  returned: success, and after a failed write
  type: list
  elements: dict
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import CONNECTION_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.changes import ChangeSet
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.change import Change
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.conflicts import guarded, update
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.discovery import KindNotFound
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError, explained
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.target import ALL_NAMESPACES_OPTION, Target
from ansible_collections.kubernetes.core.plugins.module_utils._objects.arg_specs import NAME_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS, DiffStyle
from ansible_collections.kubernetes.core.plugins.module_utils._objects.scalars import scalar_text
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object, dig
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.secret_objects import (
    without_secret_values,
)
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import (
    Module,
    Params,
    Result,
    Spec,
    execute,
)

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **DIFF_OPTIONS,
        **NAME_ARG_SPEC,
        **ALL_NAMESPACES_OPTION,
        "kind": {"type": "str", "required": True},
        "label_selectors": {"type": "list", "elements": "str"},
        "field_selectors": {"type": "list", "elements": "str"},
        "labels": {"type": "dict"},
        "annotations": {"type": "dict"},
        "remove_finalizers": {"type": "list", "elements": "str"},
    },
    mutually_exclusive=[("name", "label_selectors"), ("name", "field_selectors")],
    required_one_of=[("labels", "annotations", "remove_finalizers")],
)

_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
_DNS_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_KEY = re.compile(rf"((?=[^/]{{1,253}}/){_DNS_LABEL}(\.{_DNS_LABEL})*/)?{_NAME}")
_LABEL_VALUE = re.compile(f"({_NAME})?")
_NAME_RULE = "at most 63 letters, digits, '-', '_' and '.', with a letter or digit at both ends"


@dataclass(frozen=True)
class Edit:
    # None removes the key.
    labels: dict[str, str | None]
    annotations: dict[str, str | None]
    finalizers_to_remove: tuple[str, ...]

    @classmethod
    def of(cls, params: Params) -> Edit:
        finalizers = tuple(params["remove_finalizers"] or ())
        for name in finalizers:
            if not (name and name.strip()) or "*" in name:
                raise CoreException(f"remove_finalizers takes the full name of each finalizer, not {name!r}")
        return cls(_entries("labels", params["labels"]), _entries("annotations", params["annotations"]), finalizers)

    def metadata_patch(self, live: Object) -> Object:
        """Return what has to change in the object's metadata, in the form of a JSON merge patch."""
        patch: Object = {}
        for field, wanted in (("labels", self.labels), ("annotations", self.annotations)):
            present = dig(live, "metadata", field) or {}
            if differing := {key: value for key, value in wanted.items() if present.get(key) != value}:
                patch[field] = differing
        if _is_being_deleted(live) and self.named_finalizers(live, "metadata"):
            patch["finalizers"] = self.other_finalizers(live, "metadata")
        return patch

    def named_finalizers(self, live: Object, part: str) -> list[str]:
        return [name for name in dig(live, part, "finalizers") or () if name in self.finalizers_to_remove]

    def other_finalizers(self, live: Object, part: str) -> list[str]:
        return [name for name in dig(live, part, "finalizers") or () if name not in self.finalizers_to_remove]


def run(module: Module) -> Result:
    target, edit = Target.of(module.params).for_write("change"), Edit.of(module.params)
    api = Api.of(module)
    changes = ChangeSet(DiffStyle.of(module.params, module))
    with changes.reported_in({"resources": []}) as result:
        for ref, live in _pick(api, target, edit):
            _check_finalizers(api, target, ref, live, edit)
            if change := _write(api, target, ref, live, edit):
                before, after = _editable_part(ref, change.before), _editable_part(ref, change.after)
                changes.add(Change(ref, "update", before, after))
                result["resources"].append(without_secret_values(after))
    return result


def _pick(api: Api, target: Target, edit: Edit) -> list[tuple[Ref, Object]]:
    if not edit.finalizers_to_remove:
        picked = target.pick(api)
        if not picked:
            api.warn(f"The selectors match no {target.kind}.")
        return picked
    # An object that is gone has lost its finalizers, and its CustomResourceDefinition may have gone with it.
    try:
        return target.pick(api, api.discovery.find_now(target.kind, target.api_version), missing_ok=True)
    except KindNotFound as error:
        if not error.may_lack_crd:
            raise
        api.warn(f"There is no finalizer to remove, because the server has no such kind: {error}")
        return []


def _check_finalizers(api: Api, target: Target, ref: Ref, live: Object, edit: Edit) -> None:
    in_spec = edit.named_finalizers(live, "spec") if _is_namespace(ref) else []
    named = [*edit.named_finalizers(live, "metadata"), *in_spec]
    if _is_being_deleted(live) or not named:
        return
    message = f"remove_finalizers: {ref} is not being deleted, so it keeps {', '.join(named)}. Delete it first."
    # In check mode, the task that would have deleted it has not done so.
    if target.name and not api.dry_run:
        raise CoreException(message)
    api.warn(message)


def _write(api: Api, target: Target, ref: Ref, live: Object, edit: Edit) -> Change | None:
    """Return None if the object has gone since it was read. Nothing is sent to an object that is already right."""

    def write(current: Object) -> Object:
        if target.has_lost(api, ref, live, current):
            return current
        if patch := edit.metadata_patch(current):
            current = api.patch(ref, guarded({"metadata": patch}, current))
        # A Namespace has further finalizers in its spec, which only this subresource can change.
        if _is_namespace(ref) and _is_being_deleted(current) and edit.named_finalizers(current, "spec"):
            spec = {**current["spec"], "finalizers": edit.other_finalizers(current, "spec")}
            current = api.replace(ref.sub("finalize"), {**current, "spec": spec})
        return current

    with explained("Failed to patch object", ref):
        try:
            return update(api, ref, live, write)
        except ApiError as error:
            if error.status != 404 or (target.name and not edit.finalizers_to_remove):
                raise
            if error.resent and edit.finalizers_to_remove:
                # The answer to our first attempt was lost, and that attempt has let the deletion finish.
                return Change(ref, "update", live, {**live, "metadata": {**live["metadata"], "finalizers": []}})
            return None


def _editable_part(ref: Ref, live: Object) -> Object:
    """Return the object's identity and the fields that this module can change."""
    fields = ("name", "namespace", "labels", "annotations", "finalizers")
    metadata = {field: live["metadata"][field] for field in fields if live["metadata"].get(field)}
    part = {"apiVersion": ref.resource.api_version, "kind": ref.resource.kind, "metadata": metadata}
    if _is_namespace(ref):
        part["spec"] = live.get("spec") or {}
    return part


def _is_namespace(ref: Ref) -> bool:
    return ref.resource.group_kind == "Namespace"


def _is_being_deleted(live: Object) -> bool:
    return bool(dig(live, "metadata", "deletionTimestamp"))


def _entries(option: str, given: Mapping[Any, object] | None) -> dict[str, str | None]:
    entries = {
        str(key): None if value is None else scalar_text(f"{option}: the value of {key}", value)
        for key, value in (given or {}).items()
    }
    for key, value in entries.items():
        # The server allows capitals in the prefix of an annotation's key.
        if not _KEY.fullmatch(key.lower() if option == "annotations" else key):
            raise CoreException(
                f"{option}: {key!r} is not a valid key. After an optional prefix such as example.com/, "
                f"it has {_NAME_RULE}"
            )
        if option == "labels" and not _LABEL_VALUE.fullmatch(value or ""):
            raise CoreException(f"labels: {value!r} is not a valid value for {key}. It has {_NAME_RULE}")
    return entries


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
