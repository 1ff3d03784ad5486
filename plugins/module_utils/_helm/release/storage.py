"""Marks a pending revision as failed in helm's own storage, for which helm has no command."""

from __future__ import annotations

import base64
import gzip
import json
import time
import zlib

from ..._cluster.client.api import Api
from ..._cluster.client.conflicts import guarded
from ..._cluster.client.errors import ApiError, explained
from ..._cluster.client.ref import CONFIG_MAPS, SECRETS, Ref
from ..._runtime.errors import CoreException
from .stored import Release

# By the values of HELM_DRIVER.
_STORAGE = {"secret": SECRETS, "secrets": SECRETS, "configmap": CONFIG_MAPS, "configmaps": CONFIG_MAPS}


def mark_failed(api: Api, driver: str, release: Release, description: str) -> None:
    """Change the state and the description of the revision, and nothing else, unless another run gets there first."""
    if driver not in _STORAGE:
        raise CoreException(f"recover_pending_after works with Secrets and ConfigMaps, not with HELM_DRIVER={driver}")
    ref = Ref(_STORAGE[driver], release.namespace, f"sh.helm.release.v1.{release.name}.v{release.revision}")
    moved_on = CoreException(f"Another run changed the release {release.name} while it was being recovered. Try again.")
    with explained("Failed to mark the pending revision as failed", ref):
        live = api.read(ref)
        try:
            stored = base64.b64decode(live["data"]["release"]) if ref.resource is SECRETS else live["data"]["release"]
            record = json.loads(gzip.decompress(base64.b64decode(stored)))
            status = record["info"]["status"]
        except (KeyError, TypeError, ValueError, OSError, EOFError, zlib.error):
            raise CoreException(f"{ref} is not in the format in which Helm 3 and 4 store a release") from None
        if status != release.status:
            raise moved_on
        record["info"].update(status="failed", description=description)
        encoded = base64.b64encode(gzip.compress(json.dumps(record, separators=(",", ":")).encode()))
        patch = {
            "metadata": {"labels": {"status": "failed", "modifiedAt": str(int(time.time()))}},
            "data": {"release": (base64.b64encode(encoded) if ref.resource is SECRETS else encoded).decode()},
        }
        try:
            api.patch(ref, guarded(patch, live), fieldManager="helm")
        except ApiError as error:
            if error.is_conflict:
                raise moved_on from error
            raise
