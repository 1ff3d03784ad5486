#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm
short_description: Install, upgrade or remove a Helm release
description:
  - Deploys a chart if the release is missing, is not in the state V(deployed), or would change.
  - Changes are found with a dry run on the server, or by the helm-diff plugin where that is installed.
    Edits made directly to the release's objects are not noticed.
  - Supports check mode, and diff mode with the values of Secrets masked.
author:
  - kubernetes.core contributors (!UNKNOWN)
requirements:
  - helm >= 3.0.0
  - PyYAML
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
  - kubernetes.core.helm_chart_options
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

from concurrent.futures import ThreadPoolExecutor

from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._helm import diff_plugin, manifests
from ansible_collections.kubernetes.core.plugins.module_utils._helm.binary import Call, Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.changes import needs_upgrade
from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart import (
    SOURCE_OPTIONS,
    prepare_chart,
    show_chart,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.command import flags, operands_last
from ansible_collections.kubernetes.core.plugins.module_utils._helm.connection import (
    CONNECTION_EXCLUSIVE,
    CONNECTION_OPTIONS,
    connect,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.deployment import (
    STANDING_GATES,
    Deployment,
    ignored_reuse_options,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.plugins import list_plugins
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release import (
    RELEASE_OPTIONS,
    Release,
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
        "chart_ref": {"type": "path"},
        "insecure_skip_tls_verify": {"type": "bool", "default": False, "aliases": ["skip_tls_certs_check"]},
        "dependency_update": {"type": "bool", "default": False, "aliases": ["dep_up"]},
        "reset_values": {"type": "bool", "default": True},
        "reuse_values": {"type": "bool"},
        "reset_then_reuse_values": {"type": "bool", "default": False},
        "skip_schema_validation": {"type": "bool", "default": False},
        "post_renderer": {"type": "str"},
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

_UNINSTALL_FLAGS = {
    "keep_history": "--keep-history",
    "disable_hook": "--no-hooks",
    "wait": "--wait",
    "wait_timeout": "--timeout ",
    "timeout": "--timeout ",
}


def run(module: Module) -> Result:
    params = module.params
    if params["wait_timeout"] is not None:
        module.deprecate(
            "The 'wait_timeout' parameter is deprecated and will be removed in version 7.0.0. Use 'timeout' instead.",
            version="7.0.0",
            collection_name=COLLECTION,
        )
    helm = connect(module)
    helm.require(STANDING_GATES, params)
    if params["update_repo_cache"]:
        helm.run("repo", "update")
    return _deploy(module, helm) if params["release_state"] == "present" else _remove(module, helm)


def _deploy(module: Module, helm: Helm) -> Result:
    with ThreadPoolExecutor(1) as background:
        listing = background.submit(list_plugins, helm)
        stored = read_release(helm, module.params["release_name"])
    deployment = Deployment(module, helm, prepare_chart(module, helm), stored)
    for warning in ignored_reuse_options(module):
        module.warn(warning)

    deployed = stored if stored and stored.status == "deployed" else None
    diff = ""
    if deployed and not module.params["force"]:
        plugin = next((row["version"] for row in listing.result()[0] if row["name"] == "diff"), None)
        if plugin is not None and diff_plugin.can_decide(deployment, plugin):
            diff = diff_plugin.differences(deployment, plugin)
            due = bool(diff)
        else:
            due = needs_upgrade(deployment, deployed)
        if not due:
            return _result(module, False, helm.planned(*deployment.source_flags), deployed)
    elif module.check_mode:
        # Nothing else has made sure that the chart exists.
        show_chart(module, helm)

    words = deployment.command()
    if module._diff and not diff and deployment.rehearsal:
        diff = _diff(module, stored, deployment.rehearsal.rendered)
    if module.check_mode:
        return _result(module, True, helm.planned(*words), deployed, diff)
    call = helm.run(*words)
    return _result(module, True, call, read_release(helm, module.params["release_name"]), diff)


def _remove(module: Module, helm: Helm) -> Result:
    params = module.params
    stored = read_release(helm, params["release_name"])
    if not stored or stored.status == "uninstalling" or (stored.status == "uninstalled" and not params["purge"]):
        return _result(module, False, helm.planned(), stored)
    if params["replace"] and stored.status != "uninstalled":
        raise CoreException("replace is not applicable when state is absent")

    options = {**params, "keep_history": not params["purge"]}
    if params["wait"] and not helm.is_at_least("3.7.0"):
        module.warn("helm uninstall support option --wait for helm release >= 3.7.0")
        options["wait"] = False
    words = ["uninstall", *operands_last(flags(_UNINSTALL_FLAGS, options), params["release_name"])]
    diff = _diff(module, stored, "") if module._diff else ""
    if module.check_mode:
        return _result(module, True, helm.planned(*words), stored, diff)
    call = helm.run(*words)
    return _result(module, True, call, None if params["purge"] else read_release(helm, params["release_name"]), diff)


def _diff(module: Module, stored: Release | None, rendered: str) -> str:
    before = stored.rendered if stored and stored.status != "uninstalled" else ""
    return manifests.diff(before, rendered, module.params["release_namespace"])


def _result(module: Module, changed: bool, call: Call, release: Release | None, diff: str = "") -> Result:
    status = status_of(module, release) if release else None
    if module.check_mode:
        values = {"current": release.values if release else {}, "declared": status or {}}
        status = {"release_values": values, "values": values}
    result = {"changed": changed, **call.fields, "status": status}
    return {**result, "diff": {"prepared": diff}} if diff and module._diff else result


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
