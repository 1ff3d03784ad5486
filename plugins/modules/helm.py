#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm
short_description: Install, upgrade or remove a Helm release
description:
  - Deploys a chart if the release is missing, is not in the state V(deployed), or would change.
  - A release changes when its values, its chart or its post-renderer do. Random text, the time and C(lookup) in a
    template cause no upgrade, and neither do edits made directly to the release's objects.
    Where the helm-diff plugin is installed, it decides instead.
  - With helm 3.13.0 or later, each deploy labels the release with C(kubernetes.core/inputs), which holds digests of
    a local chart and of the post-renderer.
  - Supports check mode, and diff mode with the values of Secrets masked.
author:
  - kubernetes.core contributors (!UNKNOWN)
requirements:
  - helm >= 3.0.0
  - PyYAML
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
  - kubernetes.core.helm_chart_options
  - kubernetes.core.k8s_diff_options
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
    description: Whether the release should exist.
    type: str
    default: present
    choices: [present, absent]
    aliases: [state]
  upgrade:
    description:
      - When to upgrade a release that is already installed.
      - V(auto) upgrades it when the values, the chart or the post-renderer have changed.
      - V(always) runs one ordinary upgrade. Unlike O(force), it patches objects and does not replace them.
      - V(never) only installs, which includes retrying an install that failed. Cannot be combined with O(force).
    type: str
    default: auto
    choices: [auto, always, never]
    version_added: 6.8.0
  chart_ref:
    description:
      - The chart, as a directory, an archive, a URL, an C(oci://) reference or C(repository/name).
      - Required for O(release_state=present).
    type: path
  insecure_skip_tls_verify:
    description: Do not check the certificate of the server that holds the chart. Needs helm 3.16.0.
    type: bool
    default: false
    aliases: [skip_tls_certs_check]
  dependency_update:
    description: Fetch the chart's dependencies first. In check mode this is done on a copy of the chart.
    type: bool
    default: false
    aliases: [dep_up]
  reset_values:
    description: On an upgrade, drop the values of the previous revision. It overrules the next two options.
    type: bool
    default: true
  reuse_values:
    description: On an upgrade, lay the task's values over those of the previous revision and its chart.
    type: bool
  reset_then_reuse_values:
    description: Like O(reuse_values), which overrules it, but with the new chart's defaults. Needs helm 3.14.0.
    type: bool
    default: false
  skip_schema_validation:
    description: Do not check the values against the chart's schema. Needs helm 3.16.0.
    type: bool
    default: false
  post_renderer:
    description: What rewrites the rendered manifests. For Helm 3 a program, for Helm 4 the name of a plugin.
    type: str
  post_renderer_inputs:
    description:
      - The files and directories that O(post_renderer) reads, on the host that runs the task.
      - An edit to any of them, or to the post-renderer itself, then causes an upgrade, and other differences in its
        output do not. An empty list says that it reads nothing.
      - They are recorded at each deploy with helm 3.13.0 or later.
    type: list
    elements: path
    version_added: 6.8.0
  create_namespace:
    description: Create O(release_namespace) if it is missing.
    type: bool
    default: false
  skip_crds:
    description: Do not install the definitions in the chart's C(crds) directory.
    type: bool
    default: false
  disable_hook:
    description: Do not run the chart's hooks.
    type: bool
    default: false
  take_ownership:
    description: Adopt existing objects that do not belong to the release. Needs helm 3.17.0.
    type: bool
    default: false
  force:
    description:
      - Deploy even if nothing changed, replacing objects instead of patching them.
      - Cannot be combined with O(server_side) or O(force_conflicts).
    type: bool
    default: false
  server_side:
    description: Whether to use server-side apply. V(auto) follows the previous revision. Needs helm 4.0.0.
    type: str
    choices: [auto, "true", "false"]
  force_conflicts:
    description: With server-side apply, take over fields that others manage. Needs helm 4.0.0.
    type: bool
    default: false
  replace:
    description:
      - Reuse the name of a failed or uninstalled release, through C(helm install --replace).
      - A deployed release is upgraded, and keeps none of its values. Cannot be combined with O(history_max).
    type: bool
    default: false
  history_max:
    description: How many revisions to keep. V(0) keeps all.
    type: int
  wait:
    description: Wait until the release's objects are ready, or on removal until they are gone.
    type: bool
    default: false
  wait_for_jobs:
    description: With O(wait), also wait for Jobs to complete. Needs helm 3.5.0.
    type: bool
    default: false
  timeout:
    description: How long helm waits for each operation, such as V(90s) or V(10m). Its default is five minutes.
    type: str
  wait_timeout:
    description:
      - Like O(timeout), but a deploy uses it only with O(wait).
      - Deprecated, and to be removed in version 7.0.0. Use O(timeout).
    type: str
  atomic:
    description: Wait, and undo the install or upgrade if it fails.
    type: bool
    default: false
  cleanup_on_fail:
    description: Delete the objects that a failed upgrade created. Cannot be combined with O(replace).
    type: bool
    default: false
  purge:
    description: On removal, delete the release's history too.
    type: bool
    default: true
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
    - The release's newest revision after the task, or null if there is none.
    - In check mode it has only RV(status.release_values) and RV(status.values). Each is then a mapping in which
      C(current) holds the stored values and C(declared) the usual status.
  returned: success
  type: complex
  contains:
    name:
      description: The name of the release.
      type: str
    namespace:
      description: Its namespace.
      type: str
    revision:
      description: The number of the revision.
      type: str
    status:
      description: Its state, such as V(deployed) or V(failed).
      type: str
    updated:
      description: When it was deployed.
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
      description: The values that were given to the chart. Secrets among them are not masked.
      type: dict
    values:
      description: The same as RV(status.release_values). Deprecated, and to be removed in version 8.0.0.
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
"""

import dataclasses
import os
from concurrent.futures import ThreadPoolExecutor

from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._helm import diff_plugin, manifests
from ansible_collections.kubernetes.core.plugins.module_utils._helm.binary import Call, Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.changes import needs_upgrade
from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart import SOURCE_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._helm.command import (
    operands_last,
    read_options,
    refuse_empty,
    spaced,
    switch,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.connection import (
    CONNECTION_EXCLUSIVE,
    CONNECTION_OPTIONS,
    connect,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.deployment import (
    MINIMUM_VERSIONS,
    Deployment,
    ReleaseOptions,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.plugins import parse_table
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release import (
    RELEASE_OPTIONS,
    Release,
    has_deployed_revision,
    read_release,
    status_of,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.values import VALUES_OPTIONS, chart_secrets
from ansible_collections.kubernetes.core.plugins.module_utils._module import COLLECTION, Module, Result, Spec, execute

SPEC = Spec(
    {
        **CONNECTION_OPTIONS,
        **RELEASE_OPTIONS,
        **SOURCE_OPTIONS,
        **VALUES_OPTIONS,
        "release_state": {"type": "str", "default": "present", "choices": ["present", "absent"], "aliases": ["state"]},
        "diff_format": {"type": "str", "choices": ["json", "yaml"]},
        "upgrade": {"type": "str", "default": "auto", "choices": ["auto", "always", "never"]},
        "chart_ref": {"type": "path"},
        "insecure_skip_tls_verify": {"type": "bool", "default": False, "aliases": ["skip_tls_certs_check"]},
        "dependency_update": {"type": "bool", "default": False, "aliases": ["dep_up"]},
        "reset_values": {"type": "bool", "default": True},
        "reuse_values": {"type": "bool"},
        "reset_then_reuse_values": {"type": "bool", "default": False},
        "skip_schema_validation": {"type": "bool", "default": False},
        "post_renderer": {"type": "str"},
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
    return _deploy(module, helm, options)


def _deploy(module: Module, helm: Helm, options: ReleaseOptions) -> Result:
    _validate(options)
    with ThreadPoolExecutor(1) as background:
        plugin_list = background.submit(helm.attempt, "plugin", "list")
        stored = read_release(helm, options.release_name)
    unchanged = helm.planned(*options.source_flags)
    if options.upgrade == "never" and stored and _is_installed(helm, stored):
        if stored.status != "deployed":
            module.warn(f"The release {stored.name} is {stored.status}, and was left so because upgrade is 'never'.")
        return _result(module, False, unchanged, stored)

    plugins = parse_table(plugin_list.result().stdout)
    deployment = Deployment(module, helm, _without_void_options(options), stored, plugins)
    if options.dependency_update:
        deployment.chart.update_dependencies(options.replace)
    for warning in _ignored_reuse_options(options):
        module.warn(warning)

    deployed = stored if stored and stored.status == "deployed" else None
    plugin_diff = ""
    if deployed and options.upgrade == "auto" and not options.force:
        # Without the list, there is no telling whether helm-diff should decide.
        helm.checked(plugin_list.result())
        if plugin_version := diff_plugin.usable_version(deployment):
            plugin_diff = diff_plugin.differences(deployment, plugin_version)
            is_due = bool(plugin_diff)
        else:
            is_due = needs_upgrade(deployment, deployed)
        if not is_due:
            return _result(module, False, unchanged, deployed)

    words = deployment.command()
    if module.check_mode and not plugin_diff and deployment.dry_run.error:
        # A chart that does not exist fails the task. Any other error may be mended by the tasks before this one.
        deployment.chart.show()
        module.warn(f"Helm's dry run of the release {options.release_name} failed: {deployment.dry_run.error}")
    diff: object = {"prepared": plugin_diff} if plugin_diff else None
    needs_own_diff = module._diff and (not plugin_diff or options.diff_format == "yaml")
    if needs_own_diff and (rendered := deployment.rendered()) is not None:
        diff = _diff(options, stored, rendered)
    if module.check_mode:
        return _result(module, True, helm.planned(*words), deployed, diff)
    call = helm.run(*words)
    return _result(module, True, call, read_release(helm, options.release_name), diff)


def _validate(options: ReleaseOptions) -> None:
    refuse_empty("chart_ref", options.chart_ref)
    if options.force and options.upgrade == "never":
        raise CoreException("force always upgrades, so it cannot be used with upgrade=never")
    if options.post_renderer_inputs and not options.post_renderer:
        raise CoreException("post_renderer_inputs lists what a post-renderer reads, but post_renderer is not set")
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
    diff = _diff(options, stored, "") if module._diff else None
    if module.check_mode:
        return _result(module, True, helm.planned(*words), stored, diff)
    call = helm.run(*words)
    remaining = None if options.purge else read_release(helm, options.release_name)
    return _result(module, True, call, remaining, diff)


def _diff(options: ReleaseOptions, stored: Release | None, rendered: str) -> object:
    """Return the result's `diff`, which is empty if no object changes."""
    before = stored.rendered if stored and stored.status != "uninstalled" else ""
    if options.diff_format == "yaml":
        return manifests.yaml_diffs(before, rendered, options.release_namespace, with_hooks=not options.disable_hook)
    text = manifests.diff(before, rendered, options.release_namespace, with_hooks=not options.disable_hook)
    return {"prepared": text} if text else None


def _result(module: Module, changed: bool, call: Call, release: Release | None, diff: object = None) -> Result:
    status = status_of(module, release) if release else None
    if module.check_mode:
        values = {"current": release.values if release else {}, "declared": status or {}}
        status = {"release_values": values, "values": values}
    result = {"changed": changed, **call.fields, "status": status}
    if diff and module._diff:
        result["diff"] = diff
    return result


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
