"""Whether a claim is pending only because no pod has asked for it."""

from __future__ import annotations

from ..._runtime.data import Object, dig
from ..client.api import Api
from ..client.discovery import Resource
from ..client.errors import ApiError, explained
from ..client.ref import EVENTS, PODS, Ref

_STORAGE_CLASSES = Resource("storage.k8s.io/v1", "StorageClass", "storageclasses", False)
_ON_FIRST_USE = "WaitForFirstConsumer"


def awaits_first_use(api: Api, claim: Object) -> bool:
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
