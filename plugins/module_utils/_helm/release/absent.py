"""Uninstalls one release."""

from __future__ import annotations

import contextlib
import time
from dataclasses import dataclass, field

from ..._cluster.client.discovery import KindNotFound
from ..._cluster.waiting.wait import Wait
from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from ..._runtime.module import Module, Result
from ..cli.command import PlainOptions, operands_last, spaced, switch
from ..cli.connection import ConnectedHelm
from ..cli.durations import seconds_in
from ..cli.repositories import update_cache
from .live.failed_wait import explained_removal
from .manifests import address
from .options import DEFAULT_TIMEOUT
from .plan import diff_fields, planned_writes
from .results import task_result
from .secrets import Concealer, sensitive_texts
from .stored import Release, has_changed, read_release


@dataclass(frozen=True)
class RemovalOptions(PlainOptions):
    release_name: str
    update_repo_cache: bool
    purge: bool
    replace: bool
    disable_hook: bool
    wait: bool
    timeout: str | None
    wait_timeout: str | None
    diff_format: str | None
    sensitive_values: Object | None = field(repr=False)


def remove(module: Module, helm: ConnectedHelm, options: RemovalOptions) -> Result:
    if options.update_repo_cache:
        update_cache(module, helm, None)
    sensitive = options.sensitive_values or {}
    stored = read_release(helm, options.release_name)
    if not stored or (stored.status == "uninstalled" and not options.purge):
        return task_result(module, "", helm.planned().fields, stored, sensitive)
    if options.replace and stored.status != "uninstalled":
        raise CoreException("replace is not applicable when state is absent")

    timeout = options.wait_timeout or options.timeout
    helm_waits = options.wait and helm.supports("uninstall --wait")
    flags = [
        *switch("--keep-history", not options.purge),
        *switch("--no-hooks", options.disable_hook),
        *switch("--wait", helm_waits),
        *spaced("--timeout", timeout),
    ]
    words = ["uninstall", *operands_last(flags, options.release_name)]
    call = helm.planned(*words)
    if not module.check_mode:
        try:
            with explained_removal(module, helm, stored) if helm_waits else contextlib.nullcontext():
                call = helm.run(*words)
            if options.wait and not helm_waits:
                _wait_until_gone(module, helm, stored, timeout or DEFAULT_TIMEOUT)
        except CoreException as error:
            error.fields["changed"] = has_changed(helm, stored.name, stored)
            raise
    left = stored if module.check_mode else read_release(helm, options.release_name)
    result = task_result(module, f"The release was {stored.status}.", call.fields, left, sensitive)
    if module._diff:
        conceal = Concealer(sensitive_texts(stored, sensitive))
        deletions = planned_writes(stored.live_manifest, "", stored.namespace)
        result.update(diff_fields(deletions, stored.namespace, options.diff_format, conceal))
    return result


def _wait_until_gone(module: Module, helm: ConnectedHelm, release: Release, timeout: str) -> None:
    api = helm.api(module)
    deadline = time.monotonic() + seconds_in(timeout, "timeout")
    for document, _after in planned_writes(release.live_manifest, "", release.namespace):
        with contextlib.suppress(KindNotFound):
            wait = Wait(max(deadline - time.monotonic(), 0))
            wait.until_gone(api, address(api, document, release.namespace))
