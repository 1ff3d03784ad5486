"""What a task returns about a release."""

from __future__ import annotations

from dataclasses import replace

from ..._runtime.data import Object
from ..._runtime.module import COLLECTION, Module, Result
from .secrets import declare_secrets, secret_values, shown_values
from .stored import Release

VALUES_DEPRECATION = (
    "The 'status.values' return value is deprecated and will be removed in version 8.0.0. "
    "Use 'status.release_values' instead."
)


def task_result(module: Module, reason: str, call: Result, release: Release | None, sensitive: Object) -> Result:
    """Return the result of the helm module, which is changed if there is a reason."""
    if release:
        release = replace(release, values=shown_values(release, sensitive))
    status = status_of(module, release) if release else None
    if module.check_mode:
        values = {"current": release.values if release else {}, "declared": status or {}}
        status = {"release_values": values, "values": values}
    result = {"changed": bool(reason), **call, "status": status}
    if reason:
        result["reason"] = reason
    if release:
        declare_secrets(module, [release.values, call["stdout"]], secret_values(release.rendered))
    return result


def status_of(module: Module, release: Release) -> Object:
    """Return the `status` of a task's result, with the deprecated key `values`."""
    module.deprecate(VALUES_DEPRECATION, version="8.0.0", collection_name=COLLECTION)
    return {**release.summary, "values": release.values}
