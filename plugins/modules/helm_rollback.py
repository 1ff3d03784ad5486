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
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
  - kubernetes.core.helm_common_options.release
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.wait_log_options
  - kubernetes.core.attributes.helm_group
attributes:
  diff_mode:
    details: The diff compares the manifests of the two revisions. The values of Secrets are masked.
options:
  to_revision:
    description:
      - The number of the revision to return to. M(kubernetes.core.helm_info) lists the revisions with C(history=true).
      - If you leave it out, the task returns to the last revision before the newest one that was deployed successfully.
        If the newest revision is itself a deployed rollback, such a task is ok and does nothing.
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
"""

RETURN = r"""
reason:
  description: Why the task is changed.
  returned: when changed
  type: str
  version_added: 6.9.0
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

from dataclasses import dataclass, replace

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.waiting.wait import checked_log_lines
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.binary import Call, Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.command import (
    PlainOptions,
    Word,
    joined,
    operands_first,
    refuse_empty,
    spaced,
    switch,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.connection import ConnectedHelm, connected_spec
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.live.failed_wait import FailureWatcher
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.options import RELEASE_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.plan import diff_fields, planned_writes
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.secrets import (
    Concealer,
    declare_secrets,
    secret_values,
    sensitive_texts,
    shown_values,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.stored import (
    History,
    Release,
    has_changed,
    read_history,
    read_release,
)
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, execute

SPEC = connected_spec(
    {
        **RELEASE_OPTIONS,
        **DIFF_OPTIONS,
        "to_revision": {"type": "int"},
    },
)


@dataclass(frozen=True)
class RollbackOptions(PlainOptions):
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
    options, log_lines = RollbackOptions.of(module.params), checked_log_lines(module.params["wait_log_lines"])
    refuse_empty("release_name", options.release_name)
    if options.to_revision is not None and options.to_revision < 1:
        raise CoreException("to_revision must be a revision's number, 1 or more. Leave it out for the previous one.")
    helm = ConnectedHelm.of(module, options.release_namespace)
    helm.require(wait_for_jobs=options.wait_for_jobs, force_conflicts=options.force_conflicts)
    current = read_release(helm, options.release_name)
    if current is None:
        raise CoreException(f"There is no release {options.release_name} in the namespace {options.release_namespace}")
    if options.to_revision is None and current.status == "deployed" and current.rolled_back_to:
        return _result(module, "", helm.planned(), current, current.rolled_back_to)
    target = _target(helm, current, options.to_revision)
    if current.status == "deployed" and current.has_content_of(target):
        return _result(module, "", helm.planned(), current, target.revision)

    conceal = Concealer(sensitive_texts(current), sensitive_texts(target))
    words = _command(options, target.revision)
    call, after = helm.planned(*words), current
    if not module.check_mode:
        watcher = FailureWatcher(module, helm, current.name, hooks_only=not options.wait, log_lines=log_lines)
        try:
            with watcher.explaining():
                call = helm.run(*words)
        except CoreException as error:
            module.result_secrets |= secret_values(current.rendered, target.rendered)
            changed = has_changed(helm, current.name, current)
            raise CoreException(conceal(str(error)), **conceal(error.fields), changed=changed) from None
        after = read_release(helm, current.name) or current
    reason = f"Revision {current.revision} is {current.status}, and the task returns to revision {target.revision}."
    result = _result(module, reason, call, after, target.revision)
    if module._diff:
        writes = planned_writes(current.live_manifest, target.manifest, current.namespace)
        result.update(diff_fields(writes, current.namespace, options.diff_format, conceal))
    return result


def _target(helm: Helm, current: Release, revision: int | None) -> Release:
    revision = revision or History(read_history(helm, current.name)).last_good_before(current.revision)
    if revision is None:
        raise CoreException(f"The release {current.name} has no earlier revision that was deployed successfully")
    target = read_release(helm, current.name, revision)
    if target is None:
        kept = ", ".join(str(row["revision"]) for row in read_history(helm, current.name))
        raise CoreException(f"The release {current.name} has no revision {revision}. Helm has kept these: {kept}")
    return target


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


def _result(module: Module, reason: str, call: Call, release: Release, to_revision: int) -> Result:
    status = replace(release, values=shown_values(release)).summary
    declare_secrets(module, status["release_values"], secret_values(release.rendered))
    result = {"changed": bool(reason), **call.fields, "to_revision": to_revision, "status": status}
    return {**result, "reason": reason} if reason else result


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
