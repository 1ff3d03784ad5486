"""Says which objects of a release are not ready, and what their pods and events tell."""

from __future__ import annotations

import contextlib
import itertools
import time
from collections.abc import Iterator
from dataclasses import replace

from ..._cluster.client.api import Api
from ..._cluster.client.ref import Ref
from ..._cluster.waiting.diagnosis import explain
from ..._cluster.waiting.goal import Goal
from ..._cluster.waiting.readiness import why_not_gone
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from .objects import address, objects_in
from .stored import Release

_MOST_OBJECTS = 5
_TIME_LIMIT_SECONDS = 10
# Helm waits for these. They come first, so that a chart's many other objects cannot use up the time.
_AWAITED_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "Job", "Pod", "PersistentVolumeClaim", "Service")


def not_ready(api: Api, release: Release) -> list[str]:
    """Return a line for each object, hooks included. The wait has failed already, so errors are passed over."""
    lines = (_why_not_ready(api, ref, live) for ref, live in _live_objects(api, release.rendered, release.namespace))
    return list(itertools.islice(filter(None, lines), _MOST_OBJECTS))


def not_gone(api: Api, release: Release) -> list[str]:
    lines = (
        f"{ref} still exists{why_not_gone([live])}"
        for ref, live in _live_objects(api, release.manifest, release.namespace)
        if dig(live, "metadata", "deletionTimestamp")
    )
    return list(itertools.islice(lines, _MOST_OBJECTS))


def _live_objects(api: Api, manifest: str, namespace: str) -> Iterator[tuple[Ref, Object]]:
    api = replace(api, deadline=time.monotonic() + _TIME_LIMIT_SECONDS, warn=lambda warning: None)
    for document in sorted(objects_in(manifest), key=lambda document: document["kind"] not in _AWAITED_KINDS):
        if time.monotonic() > api.deadline:
            return
        with contextlib.suppress(CoreException):
            ref = address(api, document, namespace)
            yield ref, api.read(ref)


def _why_not_ready(api: Api, ref: Ref, live: Object) -> str | None:
    verdict = Goal(strict=True).judge(api, ref.resource, live)
    if verdict.ready:
        return None
    return f"{ref} is not ready: {explain(api, ref, live, verdict.why)}"
