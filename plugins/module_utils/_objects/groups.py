"""API groups: which are built in, and which a CustomResourceDefinition can add."""

from __future__ import annotations

import re

# The group of a CRD has a dot. So have these, which Kubernetes itself serves or has served.
_BUILT_IN_GROUPS = {
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "auditregistration.k8s.io",
    "authentication.k8s.io",
    "authorization.k8s.io",
    "certificates.k8s.io",
    "coordination.k8s.io",
    "discovery.k8s.io",
    "events.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "internal.apiserver.k8s.io",
    "networking.k8s.io",
    "node.k8s.io",
    "rbac.authorization.k8s.io",
    "resource.k8s.io",
    "scheduling.k8s.io",
    "settings.k8s.io",
    "storage.k8s.io",
    "storagemigration.k8s.io",
}
_CUSTOM_API_VERSION = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)+/[a-z][a-z0-9-]*")


def is_custom(api_version: str) -> bool:
    """Tell whether a CustomResourceDefinition could serve this API version."""
    return bool(_CUSTOM_API_VERSION.fullmatch(api_version)) and group_of(api_version) not in _BUILT_IN_GROUPS


def group_of(api_version: str) -> str:
    return api_version.rpartition("/")[0]
