#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm
short_description: Install, upgrade or remove a Helm release
description:
  - Installs a chart if the release does not exist, and upgrades the release if it is not in the state V(deployed) or if
    its values, its chart or its post-renderer have changed.
  - A template that uses random text, the time or C(lookup) does not cause an upgrade. If the helm-diff plugin is
    installed, the plugin decides instead whether an upgrade is needed.
  - On request, the module also detects and corrects drift, recovers a release that is stuck in a pending state, and
    upgrades the chart's CustomResourceDefinitions (CRDs). For these it calls the API server itself, on the same cluster
    and as the same user as helm.
  - With helm 3.13.0 or later, each install or upgrade labels the release with C(kubernetes.core/inputs). The label
    holds digests of a local chart and of the post-renderer.
author:
  - kubernetes.core contributors (!UNKNOWN)
requirements:
  - helm >= 3.0.0
  - PyYAML
  - urllib3 >= 1.26, for O(drift), O(recover_pending_after) and O(upgrade_crds)
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
  - kubernetes.core.helm_chart_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.attributes
  - kubernetes.core.attributes.helm_group
  - kubernetes.core.remote_src_options
attributes:
  check_mode:
    support: full
    details: The task runs helm's dry run. O(update_repo_cache) still updates helm's local cache.
  diff_mode:
    support: full
    details: The values of Secrets are masked.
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
  release_state:
    description: Whether the release should be installed or uninstalled.
    type: str
    default: present
    choices: [present, absent]
    aliases: [state]
  upgrade:
    description:
      - When to upgrade a release that is already installed.
      - V(auto) upgrades it when its values, its chart or its post-renderer have changed.
      - V(always) runs an upgrade every time. Unlike O(force), it patches objects and does not replace them.
      - V(never) only installs the release, which includes retrying an install that failed. It cannot be combined with
        O(force).
    type: str
    default: auto
    choices: [auto, always, never]
    version_added: 6.8.0
  chart_ref:
    description:
      - The chart, given as a directory, an archive, a URL, an C(oci://) reference or C(repository/name).
      - It is required when O(release_state=present).
    type: path
  insecure_skip_tls_verify:
    description:
      - Whether to skip verifying the certificate of the server that holds the chart. This needs helm 3.16.0 or later.
    type: bool
    default: false
    aliases: [skip_tls_certs_check]
  dependency_update:
    description:
      - Whether to fetch the chart's dependencies first. In check mode, they are fetched into a copy of the chart.
    type: bool
    default: false
    aliases: [dep_up]
  reset_values:
    description:
      - Whether an upgrade discards the values of the previous revision.
      - Set it to V(false) for O(reuse_values) or O(reset_then_reuse_values) to take effect.
    type: bool
    default: true
  reuse_values:
    description:
      - Whether an upgrade merges the task's values into those of the previous revision. It also keeps the default
        values of the previous chart.
    type: bool
  reset_then_reuse_values:
    description:
      - Whether an upgrade merges the task's values into those of the previous revision, and uses the default values of
        the new chart.
      - It is ignored if O(reuse_values=true). This needs helm 3.14.0 or later.
    type: bool
    default: false
  skip_schema_validation:
    description: Whether to skip validating the values against the chart's schema. This needs helm 3.16.0 or later.
    type: bool
    default: false
  post_renderer:
    description:
      - The post-renderer that rewrites the rendered manifests. Helm 3 expects the path of a program, and Helm 4 expects
        the name of a plugin.
    type: str
  post_renderer_inputs:
    description:
      - The files and directories that O(post_renderer) reads, on the host that runs the task. An empty list says that
        it reads none.
      - An edit to one of them, or to the post-renderer itself, then causes an upgrade. Other differences in the
        post-renderer's output do not.
      - Their digest is recorded in the release, which needs helm 3.13.0 or later.
    type: list
    elements: path
    version_added: 6.8.0
  create_namespace:
    description: Whether to create O(release_namespace) if it does not exist.
    type: bool
    default: false
  skip_crds:
    description: Whether to skip installing the CRDs in the chart's C(crds) directory.
    type: bool
    default: false
  disable_hook:
    description: Whether to skip the chart's hooks.
    type: bool
    default: false
  take_ownership:
    description: Whether to adopt existing objects that do not belong to the release. This needs helm 3.17.0 or later.
    type: bool
    default: false
  force:
    description:
      - Whether to upgrade even if nothing has changed, and to replace the objects instead of patching them.
      - It cannot be combined with O(server_side) or O(force_conflicts).
    type: bool
    default: false
  server_side:
    description:
      - Whether helm uses server-side apply. V(auto) does as the previous revision did. This needs helm 4.0.0 or later.
    type: str
    choices: [auto, "true", "false"]
  force_conflicts:
    description:
      - Whether a server-side apply takes over the fields that another field manager has changed. This needs helm 4.0.0
        or later.
    type: bool
    default: false
  replace:
    description:
      - Whether to reuse the name of a failed or uninstalled release, by running C(helm install --replace).
      - A deployed release is upgraded instead, and keeps none of its previous values.
      - It cannot be combined with O(history_max).
    type: bool
    default: false
  history_max:
    description: How many revisions helm keeps. V(0) keeps all of them, and helm's default is 10.
    type: int
  wait:
    description:
      - Whether to wait until the release's objects are ready or, when it is uninstalled, until they are gone.
      - If the wait fails, the message names each object that is not ready, with its pods' reasons and warning events.
        Without the Python package urllib3, it has only helm's error.
    type: bool
    default: false
  wait_for_jobs:
    description: Whether O(wait) also waits for Jobs to complete. This needs helm 3.5.0 or later.
    type: bool
    default: false
  timeout:
    description: How long helm waits for each operation, such as V(90s) or V(10m). Helm's default is five minutes.
    type: str
  wait_timeout:
    description:
      - The same as O(timeout), except that an install or upgrade uses it only with O(wait).
      - This option is deprecated and will be removed in version 7.0.0. Use O(timeout) instead.
    type: str
  atomic:
    description: Whether to wait as O(wait) does, and to undo the install or upgrade if it fails.
    type: bool
    default: false
  cleanup_on_fail:
    description: Whether helm deletes the objects that a failed upgrade created. It cannot be combined with O(replace).
    type: bool
    default: false
  purge:
    description: Whether uninstalling the release also deletes its history.
    type: bool
    default: true
  chart_devel:
    description:
      - Whether prerelease versions such as C(2.0.0-rc.1) count when helm picks the newest version. It has no effect if
        O(chart_version) is set.
    type: bool
    default: false
    version_added: 6.8.0
  repo_username:
    description:
      - The user name for the repository or OCI registry that holds the chart. It requires O(repo_password).
      - The credentials are used only to download the chart itself, and helm's own configuration is not changed. A local
        chart does not use them.
    type: str
    aliases: [chart_repo_username]
    version_added: 6.8.0
  repo_password:
    description:
      - The password or token for O(repo_username). Helm reads it from a private file that is deleted when the task
        ends, so it is in no argument list.
    type: str
    aliases: [chart_repo_password]
    version_added: 6.8.0
  pass_credentials:
    description:
      - Whether to send O(repo_username) and O(repo_password) to another host too, when the repository's index points
        there.
    type: bool
    default: false
    version_added: 6.8.0
  chart_ca_cert:
    description:
      - The path of the CA certificates that verify the server that holds the chart, on the host that runs the task.
    type: path
    version_added: 6.8.0
  post_renderer_args:
    description:
      - The arguments for O(post_renderer), one to an item. Changing them causes an upgrade. This needs helm 3.9.0 or
        later.
    type: list
    elements: str
    version_added: 6.8.0
  drift:
    description:
      - What to do about objects of the release that were edited or deleted in the cluster.
      - V(ignore) does not look at them. V(warn) reports them in a warning and in RV(drift), and the task stays ok.
      - V(correct) restores them without making a new revision, and the task is changed. If an upgrade is due, the
        upgrade overwrites the edits, with C(--force-conflicts) where Helm 4 applies server-side.
      - Only the fields that the chart sets are compared. Hooks are left out, and so are the replicas of a workload that
        a HorizontalPodAutoscaler scales.
      - The comparison is a dry run on the server, so V(warn) also needs the RBAC verbs C(get) and C(patch) on the
        objects.
    type: str
    default: ignore
    choices: [ignore, warn, correct]
    version_added: 6.8.0
  ignore_fields:
    description:
      - The fields that O(drift) and O(upgrade_crds) leave to other writers, such as C(spec.replicas) or
        C(webhooks[*].clientConfig.caBundle).
      - The paths are written as for M(kubernetes.core.k8s), and they apply to every object. A helm upgrade still sets
        every field that the chart renders.
    type: list
    elements: str
    version_added: 6.8.0
  recover_pending_after:
    description:
      - How long a release may be in the state C(pending-install), C(pending-upgrade) or C(pending-rollback) before it
        counts as stuck, such as V(15m).
      - The task marks the revision of a stuck release as failed, and then deploys the chart. It never uninstalls the
        release.
      - If the release has been pending for less time, the task fails, because another run may still be deploying it.
        Choose a duration that is longer than your slowest deploy.
    type: str
    version_added: 6.8.0
  upgrade_crds:
    description:
      - Whether to apply the C(crds) directories of the chart and of its enabled subcharts, server-side, before the
        release is installed or upgraded. Helm itself never upgrades these CRDs.
      - A changed CRD makes the task changed, even if the release needs no upgrade. No CRD is ever deleted.
      - It cannot be combined with O(skip_crds), and does nothing for an installed release if O(upgrade=never).
    type: bool
    default: false
    version_added: 6.8.0
seealso:
  - module: kubernetes.core.helm_info
  - module: kubernetes.core.helm_rollback
  - module: kubernetes.core.helm_template
  - module: kubernetes.core.helm_repository
  - module: kubernetes.core.helm_registry_auth
"""

EXAMPLES = r"""
- name: Deploy a chart from a registry and wait for it
  kubernetes.core.helm:
    name: web
    namespace: shop
    create_namespace: true
    chart_ref: oci://registry.example.com/charts/web
    chart_version: 1.2.0
    values:
      replicas: 2
    atomic: true
    timeout: 3m

- name: Deploy a local chart with layered values
  kubernetes.core.helm:
    name: web
    namespace: shop
    chart_ref: charts/web
    values_files:
      - values/common.yml
      - values/production.yml
    set_values:
      - value: image.tag=1.10
        value_type: string

- name: Deploy through kustomize, and upgrade when a patch is edited
  kubernetes.core.helm:
    name: web
    namespace: shop
    chart_ref: charts/web
    post_renderer: ./kustomize.sh
    post_renderer_inputs:
      - kustomization.yaml
      - patches

- name: Undo manual edits, recover from a killed run, and keep the CRDs up to date
  kubernetes.core.helm:
    name: operator
    namespace: platform
    chart_ref: charts/operator
    drift: correct
    ignore_fields:
      - webhooks[*].clientConfig.caBundle
    recover_pending_after: 15m
    upgrade_crds: true

- name: Deploy from a private repository that has its own CA
  kubernetes.core.helm:
    name: web
    namespace: shop
    chart_ref: web
    chart_repo_url: https://charts.example.com
    repo_username: deploy
    repo_password: "{{ charts_password }}"
    chart_ca_cert: /etc/ssl/certs/internal-ca.pem

- name: Remove a release
  kubernetes.core.helm:
    name: web
    namespace: shop
    state: absent
    wait: true
"""

RETURN = r"""
status:
  description:
    - The newest revision of the release after the task, or null if there is none.
    - In check mode, it has only RV(status.release_values) and RV(status.values). Each is then a dictionary in which
      C(current) holds the deployed values and C(declared) holds the usual status.
  returned: success
  type: complex
  contains:
    name:
      description: The name of the release.
      type: str
    namespace:
      description: The namespace of the release.
      type: str
    revision:
      description: The number of the revision.
      type: str
    status:
      description: The state of the revision, such as V(deployed) or V(failed).
      type: str
    updated:
      description: The time at which the revision was deployed.
      type: str
      sample: 2025-01-02 03:04:05.678 +0000 UTC
    chart:
      description: The chart's name and version.
      type: str
      sample: web-1.2.0
    app_version:
      description: The chart's C(appVersion), which may be empty.
      type: str
    release_values:
      description: The values that were given to the chart. Passwords among them are not masked.
      type: dict
    values:
      description: The same as RV(status.release_values). This key is deprecated and will be removed in version 8.0.0.
      type: dict
command:
  description: The helm command line, with any password masked.
  returned: always
  type: str
stdout:
  description: What helm printed on standard output.
  returned: always
  type: str
stderr:
  description: What helm printed on standard error.
  returned: always
  type: str
drift:
  description: The objects that differed from the release's manifest. With O(drift=correct), the task has restored them.
  returned: when O(drift) is V(warn) or V(correct), and O(release_state=present)
  type: list
  elements: dict
  version_added: 6.8.0
  contains:
    api_version:
      description: The API version of the object.
      type: str
    kind:
      description: The kind of the object.
      type: str
    namespace:
      description: The namespace of the object, or null if it is cluster-scoped.
      type: str
    name:
      description: The name of the object.
      type: str
    state:
      description: Either V(edited) or V(deleted).
      type: str
    fields:
      description: The paths of the edited fields. A path ends at the first list that it reaches.
      type: list
      elements: str
crds:
  description: The names of the CRDs that the task created or changed.
  returned: when O(upgrade_crds=true) and O(release_state=present)
  type: list
  elements: str
  version_added: 6.8.0
recovered_revision:
  description: The number of the pending revision that the task marked as failed.
  returned: when O(recover_pending_after) recovered the release
  type: int
  version_added: 6.8.0
"""

import contextlib
import dataclasses
import os
from concurrent.futures import ThreadPoolExecutor

from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart.protected import (
    ACCESS_OPTIONS,
    AccessOptions,
    download,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart.source import SOURCE_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart.values import VALUES_OPTIONS, chart_secrets
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli import diff_plugin
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.binary import Call, Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.command import (
    operands_last,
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
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.plugins import parse_table
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.changes import needs_upgrade
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.deployment import (
    MINIMUM_VERSIONS,
    Deployment,
    ReleaseOptions,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.failed_wait import (
    DEFAULT_TIMEOUT,
    explained_removal,
    explained_wait,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.manifests import Diff
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.stored import (
    RELEASE_OPTIONS,
    Release,
    has_deployed_revision,
    read_release,
    status_of,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.upkeep import (
    UPKEEP_OPTIONS,
    Upkeep,
    UpkeepOptions,
)
from ansible_collections.kubernetes.core.plugins.module_utils._objects.diff import DIFF_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import (
    COLLECTION,
    Module,
    Result,
    Spec,
    execute,
)

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **RELEASE_OPTIONS,
        **SOURCE_OPTIONS,
        **ACCESS_OPTIONS,
        **VALUES_OPTIONS,
        **UPKEEP_OPTIONS,
        **DIFF_OPTIONS,
        "remote_src": {"type": "bool"},
        "release_state": {"type": "str", "default": "present", "choices": ["present", "absent"], "aliases": ["state"]},
        "upgrade": {"type": "str", "default": "auto", "choices": ["auto", "always", "never"]},
        "chart_ref": {"type": "path"},
        "chart_devel": {"type": "bool", "default": False},
        "insecure_skip_tls_verify": {"type": "bool", "default": False, "aliases": ["skip_tls_certs_check"]},
        "dependency_update": {"type": "bool", "default": False, "aliases": ["dep_up"]},
        "reset_values": {"type": "bool", "default": True},
        "reuse_values": {"type": "bool"},
        "reset_then_reuse_values": {"type": "bool", "default": False},
        "skip_schema_validation": {"type": "bool", "default": False},
        "post_renderer": {"type": "str"},
        "post_renderer_args": {"type": "list", "elements": "str"},
        "post_renderer_inputs": {"type": "list", "elements": "path"},
        "create_namespace": {"type": "bool", "default": False},
        "skip_crds": {"type": "bool", "default": False},
        "disable_hook": {"type": "bool", "default": False},
        "take_ownership": {"type": "bool", "default": False},
        "force": {"type": "bool", "default": False},
        "server_side": {"type": "str", "choices": ["auto", "true", "false"]},
        "force_conflicts": {"type": "bool", "default": False},
        "replace": {"type": "bool", "default": False},
        "history_max": {"type": "int"},
        "wait": {"type": "bool", "default": False},
        "wait_for_jobs": {"type": "bool", "default": False},
        "timeout": {"type": "str"},
        "wait_timeout": {"type": "str"},
        "atomic": {"type": "bool", "default": False},
        "cleanup_on_fail": {"type": "bool", "default": False},
        "purge": {"type": "bool", "default": True},
    },
    mutually_exclusive=[
        *CONNECTION_EXCLUSIVE,
        ("replace", "history_max"),
        ("wait_timeout", "timeout"),
        ("force", "server_side"),
        ("force", "force_conflicts"),
    ],
    required_together=[("repo_username", "repo_password")],
    required_if=[("release_state", "present", ["chart_ref"])],
    more_secrets=chart_secrets,
)


def run(module: Module) -> Result:
    options = read_options(ReleaseOptions, module.params)
    if options.wait_timeout is not None:
        module.deprecate(
            "The 'wait_timeout' parameter is deprecated and will be removed in version 7.0.0. Use 'timeout' instead.",
            version="7.0.0",
            collection_name=COLLECTION,
        )
    helm = connect(module, options.release_namespace)
    helm.require(MINIMUM_VERSIONS, options)
    if options.update_repo_cache:
        helm.run("repo", "update")
    if options.release_state == "absent":
        return _remove(module, helm, options)
    _validate(options)
    upkeep = Upkeep(module, helm, _without_void_options(options), read_options(UpkeepOptions, module.params))
    try:
        outcome = _deploy(module, helm, options, upkeep)
    except CoreException as error:
        error.fields.update(upkeep.fields, changed=upkeep.changed and not module.check_mode)
        raise
    diff = upkeep.diff + outcome.diff if module._diff else Diff()
    return {**_result(module, outcome.changed or upkeep.changed, outcome.call, outcome.release, diff), **upkeep.fields}


@dataclasses.dataclass(frozen=True)
class _Outcome:
    """What helm did, or would do."""

    changed: bool
    call: Call
    release: Release | None
    diff: Diff = dataclasses.field(default_factory=Diff)


def _deploy(module: Module, helm: Helm, options: ReleaseOptions, upkeep: Upkeep) -> _Outcome:
    with ThreadPoolExecutor(1) as background:
        plugin_list = background.submit(helm.attempt, "plugin", "list")
        stored = read_release(helm, options.release_name)
    unchanged = helm.planned(*options.source_flags)
    if options.upgrade == "never" and stored and _is_installed(helm, stored):
        if stored.status != "deployed":
            module.warn(f"The release {stored.name} is {stored.status}, and was left so because upgrade is 'never'.")
        upkeep.handle_drift(stored)
        return _Outcome(False, unchanged, stored)

    for_helm = upkeep.adapted(_with_downloaded_chart(module, helm, _without_void_options(options)), stored)
    stored = upkeep.recovered(stored)
    deployment = Deployment(module, helm, for_helm, stored, parse_table(plugin_list.result().stdout))
    if options.dependency_update:
        deployment.chart.update_dependencies(options.replace)
    for warning in _ignored_reuse_options(options):
        module.warn(warning)
    upkeep.upgrade_crds(deployment)

    plugin_diff = ""
    if stored and stored.status == "deployed" and options.upgrade == "auto" and not options.force:
        # Without the list, there is no telling whether helm-diff should decide.
        helm.checked(plugin_list.result())
        if plugin_version := diff_plugin.usable_version(deployment):
            plugin_diff = diff_plugin.differences(deployment, plugin_version)
            is_due = bool(plugin_diff)
        else:
            is_due = needs_upgrade(deployment, stored)
        if not is_due:
            upkeep.handle_drift(stored)
            return _Outcome(False, unchanged, stored)
    return _install_or_upgrade(deployment, upkeep, plugin_diff)


def _install_or_upgrade(deployment: Deployment, upkeep: Upkeep, plugin_diff: str) -> _Outcome:
    module, helm, options, stored = deployment.module, deployment.helm, deployment.options, deployment.stored
    words = deployment.command()
    if module.check_mode and not plugin_diff and deployment.dry_run.error:
        # A chart that does not exist fails the task. Any other error may be mended by the tasks before this one.
        deployment.chart.show()
        # Check mode has left the release pending, which helm refuses.
        if "recovered_revision" not in upkeep.fields:
            module.warn(f"Helm's dry run of the release {options.release_name} failed: {deployment.dry_run.error}")
    diff = Diff(plugin_diff)
    needs_own_diff = module._diff and (not plugin_diff or options.diff_format == "yaml")
    if needs_own_diff and (rendered := deployment.rendered()) is not None:
        diff = _diff(options, stored, rendered)
    upkeep.note_drift(stored)
    if module.check_mode:
        return _Outcome(True, helm.planned(*words), stored if stored and stored.status == "deployed" else None, diff)

    undone_after = (options.wait_timeout or options.timeout or DEFAULT_TIMEOUT) if options.atomic else None
    waits = options.wait or options.atomic
    with explained_wait(module, helm, options.release_name, undone_after) if waits else contextlib.nullcontext():
        call = helm.run(*words)
    release = read_release(helm, options.release_name)
    if stored:
        upkeep.after_upgrade(release)
    return _Outcome(True, call, release, diff)


def _with_downloaded_chart(module: Module, helm: Helm, options: ReleaseOptions) -> ReleaseOptions:
    access = read_options(AccessOptions, module.params)
    if not access.are_given or (os.path.exists(options.chart_ref) and not options.chart_repo_url):
        return options
    archive = download(module, helm, options, access)
    return dataclasses.replace(options, chart_ref=archive, chart_repo_url=None, chart_version=None)


def _validate(options: ReleaseOptions) -> None:
    refuse_empty("chart_ref", options.chart_ref)
    if options.force and options.upgrade == "never":
        raise CoreException("force always upgrades, so it cannot be used with upgrade=never")
    if options.post_renderer_inputs and not options.post_renderer:
        raise CoreException("post_renderer_inputs lists what a post-renderer reads, but post_renderer is not set")
    if options.post_renderer_args and not options.post_renderer:
        raise CoreException("post_renderer_args are the arguments of a post-renderer, but post_renderer is not set")
    for argument in options.post_renderer_args or ():
        refuse_empty("An item of post_renderer_args", argument)
    for path in options.post_renderer_inputs or ():
        refuse_empty("An item of post_renderer_inputs", path)
        if not os.path.exists(path):
            raise CoreException(f"post_renderer_inputs: No such file or directory: {path}")


def _is_installed(helm: Helm, release: Release) -> bool:
    if release.status in ("deployed", "uninstalled"):
        return release.status == "deployed"
    return has_deployed_revision(helm, release.name)


def _without_void_options(options: ReleaseOptions) -> ReleaseOptions:
    if not options.wait:
        options = dataclasses.replace(options, wait_for_jobs=False, wait_timeout=None)
    if options.replace:
        options = dataclasses.replace(options, reuse_values=None, reset_then_reuse_values=False)
    return options


def _ignored_reuse_options(options: ReleaseOptions) -> list[str]:
    """Return a warning for each way of reusing values that another option overrules."""
    if options.replace:
        cause = "replace=true deploys through 'helm install', which does not accept the flag."
        ignores_reuse_values = options.reuse_values is not None
    elif options.reset_values:
        cause = "reset_values is true. Set reset_values=false to make it take effect."
        ignores_reuse_values = bool(options.reuse_values)
    elif options.reuse_values:
        cause = "reuse_values is true. Set reuse_values=false to make it take effect."
        ignores_reuse_values = False
    else:
        return []
    warnings = []
    if ignores_reuse_values:
        warnings.append(f"reuse_values is ignored because {cause}")
    if options.reset_then_reuse_values:
        warnings.append(f"reset_then_reuse_values is ignored because {cause}")
    return warnings


def _remove(module: Module, helm: Helm, options: ReleaseOptions) -> Result:
    stored = read_release(helm, options.release_name)
    if not stored or stored.status == "uninstalling" or (stored.status == "uninstalled" and not options.purge):
        return _result(module, False, helm.planned(), stored)
    if options.replace and stored.status != "uninstalled":
        raise CoreException("replace is not applicable when state is absent")

    waits = options.wait
    if waits and not helm.is_at_least("3.7.0"):
        module.warn("helm uninstall support option --wait for helm release >= 3.7.0")
        waits = False
    flags = [
        *switch("--keep-history", not options.purge),
        *switch("--no-hooks", options.disable_hook),
        *switch("--wait", waits),
        *spaced("--timeout", options.wait_timeout or options.timeout),
    ]
    words = ["uninstall", *operands_last(flags, options.release_name)]
    diff = _diff(options, stored, "") if module._diff else Diff()
    if module.check_mode:
        return _result(module, True, helm.planned(*words), stored, diff)
    with explained_removal(module, helm, stored) if waits else contextlib.nullcontext():
        call = helm.run(*words)
    remaining = None if options.purge else read_release(helm, options.release_name)
    return _result(module, True, call, remaining, diff)


def _diff(options: ReleaseOptions, stored: Release | None, rendered: str) -> Diff:
    before = stored.rendered if stored and stored.status != "uninstalled" else ""
    as_yaml = options.diff_format == "yaml"
    return Diff.between(before, rendered, options.release_namespace, as_yaml, with_hooks=not options.disable_hook)


def _result(module: Module, changed: bool, call: Call, release: Release | None, diff: Diff | None = None) -> Result:
    status = status_of(module, release) if release else None
    if module.check_mode:
        values = {"current": release.values if release else {}, "declared": status or {}}
        status = {"release_values": values, "values": values}
    return {"changed": changed, **call.fields, "status": status, **(diff.fields if diff else {})}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
