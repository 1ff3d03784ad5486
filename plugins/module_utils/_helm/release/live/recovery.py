"""Gets a release going again whose last deploy was killed, or whose install never finished."""

from __future__ import annotations

import base64
import gzip
import json
import time
import zlib

from ...._cluster.client.api import Api
from ...._cluster.client.conflicts import guarded
from ...._cluster.client.discovery import KindNotFound
from ...._cluster.client.errors import ApiError, explained
from ...._cluster.client.ref import CONFIG_MAPS, SECRETS, Ref
from ...._objects.merging.three_way import patch_between, three_way_merge
from ...._runtime.data import Object
from ...._runtime.errors import CoreException
from ...cli.durations import as_duration, seconds_in, timestamp_of
from ..manifests import address, documents, owning_release, parse
from ..stored import Release
from .writes import MANAGER

# By the values of HELM_DRIVER.
_STORAGE = {"secret": SECRETS, "secrets": SECRETS, "configmap": CONFIG_MAPS, "configmaps": CONFIG_MAPS}


def recover(api: Api, driver: str, release: Release, limit: str) -> None:
    """Mark a pending revision as failed, for which helm has no command, or fail if it may still be in progress."""
    age = time.time() - timestamp_of(release.updated)
    state = f"The release {release.name} has been {release.status} for {as_duration(age)}"
    if age <= seconds_in(limit, "recover_pending_after"):
        raise CoreException(
            f"{state}, so another run may still be deploying it. It will be recovered once it has been pending for "
            f"longer than recover_pending_after, which is {limit}."
        )
    _mark_failed(api, driver, release, f"Marked as failed after {as_duration(age)} in {release.status}")
    verb = "would be" if api.dry_run else "was"
    api.warn(f"{state}, so its revision {release.revision} {verb} marked as failed.")


def _mark_failed(api: Api, driver: str, release: Release, description: str) -> None:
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
            api.patch(ref, guarded(patch, live), fieldManager=MANAGER)
        except ApiError as error:
            if error.is_conflict:
                raise moved_on from error
            raise


def has_install_hooks(rendered: str) -> bool:
    hooks = parse(text for text in documents(rendered) if "helm.sh/hook" in text)
    return any(hook.hook_events & {"pre-install", "post-install"} for hook in hooks)


def bring_in_line(api: Api, release: Release, old: Object, new: Object) -> None:
    """Take an object that an unfinished install has left from its old version to the new one.

    A client-side install adopts it without that old version. It would remove no field, and not patch a custom object.
    """
    try:
        ref = address(api, new, release.namespace)
    except KindNotFound:
        return
    with explained("Failed to update an object of the unfinished install", ref):
        live = api.get(ref)
        if live and owning_release(live) == f"{release.namespace}/{release.name}":
            api.patch(ref, patch_between(live, three_way_merge(old, new, live)), fieldManager=MANAGER)
