#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_rollback
short_description: Roll a Helm release back to an earlier revision
version_added: 6.8.0
description:
  - Runs C(helm rollback), which deploys the chart, values and manifest of an earlier revision as a new revision.
  - The task is ok, and runs no rollback, if the release is deployed and already has the content of that revision.
author:
  - kubernetes.core contributors (!UNKNOWN)
requirements:
  - helm >= 3.0.0
  - PyYAML
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes
  - kubernetes.core.attributes.helm_group
attributes:
  check_mode:
    support: full
  diff_mode:
    support: full
    details: The diff compares the manifests of the two revisions. The values of Secrets are masked.
options:
  release_name:
    description: The name of the release.
    type: str
    required: true
    aliases: [name]
  release_namespace:
    description: The namespace of the release.
    type: str
    required: true
    aliases: [namespace]
  to_revision:
    description:
      - The number of the revision to return to. M(kubernetes.core.helm_info) lists the revisions with C(history=true).
      - If you leave it out, the task returns to the last revision before the newest one that was deployed successfully.
        Running such a task a second time undoes the rollback, so give the number in a playbook that is run repeatedly.
    type: int
  wait:
    description:
      - Whether helm waits until the release's objects are ready.
      - If the wait fails, the message names each object that is not ready, with its pods' reasons and warning events.
    type: bool
    default: false
  wait_for_jobs:
    description: Whether O(wait) also waits for Jobs to complete. This needs helm 3.5.0 or later.
    type: bool
    default: false
  timeout:
    description: How long helm waits for each operation, such as V(90s) or V(10m). Helm's default is five minutes.
    type: str
  disable_hook:
    description: Whether to skip the chart's rollback hooks.
    type: bool
    default: false
  cleanup_on_fail:
    description: Whether helm deletes the objects that the rollback created if the rollback fails.
    type: bool
    default: false
  force_conflicts:
    description:
      - Whether a server-side apply takes over the fields that another field manager has changed.
      - This needs helm 4.0.0 or later.
    type: bool
    default: false
  history_max:
    description: How many revisions helm keeps. V(0) keeps all of them, and helm's default is 10.
    type: int
seealso:
  - module: kubernetes.core.helm
  - module: kubernetes.core.helm_info
  - module: kubernetes.core.k8s_rollback
"""

EXAMPLES = r"""
- name: Return to revision 4 and wait for its pods
  kubernetes.core.helm_rollback:
    name: web
    namespace: shop
    to_revision: 4
    wait: true

- name: Undo the last upgrade
  kubernetes.core.helm_rollback:
    name: web
    namespace: shop
"""

RETURN = r"""
to_revision:
  description: The number of the revision whose content the release has now, or would have in check mode.
  returned: success
  type: int
status:
  description:
    - The newest revision of the release after the task, with the same keys as the C(status) of M(kubernetes.core.helm)
      except for the deprecated C(values).
    - In check mode, it is the revision that the release has now.
  returned: success
  type: dict
command:
  description: The helm command line. It is only the path of helm if there was nothing to do.
  returned: success, or when helm failed
  type: str
stdout:
  description: What helm printed on standard output.
  returned: success, or when helm failed
  type: str
stderr:
  description: What helm printed on standard error.
  returned: success, or when helm failed
  type: str
"""

import contextlib
from dataclasses import dataclass

from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.binary import Call, Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.command import (
    Word,
    joined,
    operands_first,
    read_options,
    refuse_empty,
    spaced,
    switch,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.connection import (
    CONNECTION_EXCLUSIVE,
    CONNECTION_OPTIONS,
    connect,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.failed_wait import explained_wait
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.manifests import Diff
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.stored import (
    RELEASE_OPTIONS,
    Release,
    read_history,
    read_release,
)
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import Object
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **RELEASE_OPTIONS,
        **DIFF_OPTIONS,
        "to_revision": {"type": "int"},
        "wait": {"type": "bool", "default": False},
        "wait_for_jobs": {"type": "bool", "default": False},
        "timeout": {"type": "str"},
        "disable_hook": {"type": "bool", "default": False},
        "cleanup_on_fail": {"type": "bool", "default": False},
        "force_conflicts": {"type": "bool", "default": False},
        "history_max": {"type": "int"},
    },
    mutually_exclusive=CONNECTION_EXCLUSIVE,
)

_MINIMUM_VERSIONS = {"wait_for_jobs": "3.5.0", "force_conflicts": "4.0.0"}


@dataclass(frozen=True)
class RollbackOptions:
    release_name: str
    release_namespace: str
    to_revision: int | None
    diff_format: str | None
    wait: bool
    wait_for_jobs: bool
    timeout: str | None
    disable_hook: bool
    cleanup_on_fail: bool
    force_conflicts: bool
    history_max: int | None


def run(module: Module) -> Result:
    options = read_options(RollbackOptions, module.params)
    refuse_empty("release_name", options.release_name)
    refuse_empty("release_namespace", options.release_namespace)
    if options.to_revision is not None and options.to_revision < 1:
        raise CoreException("to_revision must be a revision's number, 1 or more. Leave it out for the previous one.")
    helm = connect(module, options.release_namespace)
    helm.require(_MINIMUM_VERSIONS, options)
    current = read_release(helm, options.release_name)
    if current is None:
        raise CoreException(f"There is no release {options.release_name} in the namespace {options.release_namespace}")
    target = _target(helm, current, options.to_revision)
    if current.status == "deployed" and current.has_content_of(target):
        return _result(False, helm.planned(), current, target)

    diff = Diff()
    if module._diff:
        before = "" if current.status == "uninstalled" else current.manifest
        diff = Diff.between(before, target.manifest, current.namespace, as_yaml=options.diff_format == "yaml")
    words = _command(options, target.revision)
    if module.check_mode:
        return {**_result(True, helm.planned(*words), current, target), **diff.fields}
    with explained_wait(module, helm, current.name) if options.wait else contextlib.nullcontext():
        call = helm.run(*words)
    return {**_result(True, call, read_release(helm, current.name) or current, target), **diff.fields}


def _target(helm: Helm, current: Release, revision: int | None) -> Release:
    if revision is None:
        revision = _last_good_revision(helm, current)
    target = read_release(helm, current.name, revision)
    if target is None:
        kept = ", ".join(str(row["revision"]) for row in read_history(helm, current.name))
        raise CoreException(f"The release {current.name} has no revision {revision}. Helm has kept these: {kept}")
    return target


def _last_good_revision(helm: Helm, current: Release) -> int:
    good = [
        int(row["revision"])
        for row in read_history(helm, current.name)
        if row["revision"] < current.revision and row["status"] in ("deployed", "superseded") and not _had_failed(row)
    ]
    if not good:
        raise CoreException(f"The release {current.name} has no earlier revision that was deployed successfully")
    return max(good)


def _had_failed(row: Object) -> bool:
    """A later deploy can mark a failed revision as superseded. Its description still tells."""
    return "failed" in row.get("description", "")


def _command(options: RollbackOptions, revision: int) -> list[Word]:
    flags = [
        *switch("--wait", options.wait),
        *switch("--wait-for-jobs", options.wait and options.wait_for_jobs),
        *spaced("--timeout", options.timeout),
        *switch("--no-hooks", options.disable_hook),
        *switch("--cleanup-on-fail", options.cleanup_on_fail),
        *switch("--force-conflicts", options.force_conflicts),
        *joined("--history-max", options.history_max),
    ]
    return ["rollback", *operands_first(flags, options.release_name, str(revision))]


def _result(changed: bool, call: Call, release: Release, target: Release) -> Result:
    return {"changed": changed, **call.fields, "to_revision": target.revision, "status": release.summary}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
