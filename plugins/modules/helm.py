#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm
short_description: Install, upgrade or remove a Helm release
description:
  - Installs a chart if the release does not exist, and upgrades the release if it is not in the state V(deployed) or if
    its values, its chart or its post-renderer have changed. RV(reason) says which.
  - A template that uses random text, the time or C(lookup) causes no upgrade of a release that this module deployed.
requirements:
  - urllib3 >= 1.26, for O(drift), O(recover_pending_after), O(upgrade_crds), and retrying a failed install with hooks
extends_documentation_fragment:
  - kubernetes.core.helm_common_options
  - kubernetes.core.helm_common_options.release
  - kubernetes.core.helm_chart_options
  - kubernetes.core.k8s_diff_options
  - kubernetes.core.wait_log_options
  - kubernetes.core.remote_src_options
  - kubernetes.core.attributes.helm_group
attributes:
  check_mode:
    details: The task runs helm's dry run. O(update_repo_cache) still updates helm's local cache.
  diff_mode:
    details: The values of Secrets, and O(sensitive_values), are masked.
options:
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
      - Whether to run C(helm dependency update) first, which fetches the newest versions that C(Chart.yaml) allows and
        rewrites C(Chart.lock). A newer subchart is then deployed.
      - In check mode, the dependencies are fetched into a copy of the chart.
    type: bool
    default: false
    aliases: [dep_up]
  dependency_build:
    description:
      - Whether to run C(helm dependency build) first, which fetches the versions in C(Chart.lock). Without that file,
        helm resolves the versions once and writes it.
      - It applies to a chart's directory, and cannot be combined with O(dependency_update). In check mode, the
        dependencies are fetched into a copy of the chart.
    type: bool
    default: false
    version_added: 6.9.0
  sensitive_values:
    description:
      - Values that override all others, and are deployed like them. They are masked in the task's result, diff and
        errors, and are in no argument list.
      - Helm stores them in the release, as it stores all values. M(kubernetes.core.helm_info) can register them.
    type: dict
    version_added: 6.9.0
  reset_values:
    description:
      - Whether an upgrade discards the values of the previous revision.
      - Set it to V(false) for O(reuse_values) or O(reset_then_reuse_values) to take effect. Otherwise a task
        with one of those fails if the release would lose a value.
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
    type: list
    elements: path
    version_added: 6.8.0
  patches:
    description:
      - Edits to the rendered objects, applied in their order. Changing them causes an upgrade.
      - The task fails if a patch matches no object. Hooks and the C(crds) directory cannot be patched.
      - It cannot be combined with O(post_renderer), and needs helm 3.9.0 or later.
    type: list
    elements: dict
    version_added: 6.9.0
    suboptions:
      target:
        description:
          - The C(kind) of the objects to patch, and optionally their C(name) and C(namespace). Without C(name), every
            object of that kind is patched.
        type: dict
        required: true
      patch:
        description:
          - A dictionary is a strategic merge patch, in which a null removes a key. It replaces the lists of a custom
            kind, and cannot have directives such as C($patch).
          - A list is a JSON patch.
        type: raw
        required: true
  create_namespace:
    description: Whether to create O(release_namespace) if it does not exist.
    type: bool
    default: false
  skip_crds:
    description: Whether to skip installing the CRDs in the chart's C(crds) directory.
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
  replace:
    description:
      - Whether to reuse the name of a failed or uninstalled release, by running C(helm install --replace).
      - A deployed release is upgraded instead, and keeps none of its previous values.
      - It cannot be combined with O(history_max) or O(cleanup_on_fail).
    type: bool
    default: false
  wait_timeout:
    description:
      - The same as O(timeout), except that an install or upgrade uses it only with O(wait).
      - This option is deprecated and will be removed in version 7.0.0. Use O(timeout) instead.
    type: str
  atomic:
    description: Whether to wait as O(wait) does, and to undo the install or upgrade if it fails.
    type: bool
    default: false
  test:
    description:
      - Whether to wait as O(wait) does, and then to run the chart's tests. The task fails if one of them fails.
      - The release stays deployed, even with O(atomic). Later tasks run the tests again until they have passed.
    type: bool
    default: false
    version_added: 6.9.0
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
      - Only fields that the chart sets are compared, without hooks, autoscaled replicas and an injected C(caBundle).
    type: str
    default: ignore
    choices: [ignore, warn, correct]
    version_added: 6.8.0
  ignore_fields:
    description:
      - The fields that O(drift) and O(upgrade_crds) leave to other writers, such as C(spec.replicas).
      - The paths are written as for M(kubernetes.core.k8s), and they apply to every object. A helm upgrade still sets
        every field that the chart renders.
    type: list
    elements: str
    version_added: 6.8.0
  recover_pending_after:
    description:
      - How long a release may be in the state C(pending-install), C(pending-upgrade) or C(pending-rollback) before it
        counts as stuck, such as V(15m).
      - The task marks the revision of a stuck release as failed, and then deploys the chart. If no revision was ever
        deployed, that is an install with its hooks, and deletes no object.
      - If the release has been pending for less time, the task fails, because another run may still be deploying it.
        Choose a duration that is longer than your slowest deploy.
    type: str
    version_added: 6.8.0
  upgrade_crds:
    description:
      - Whether to apply the C(crds) directories of the chart and of its enabled subcharts, server-side, before the
        release is installed or upgraded. Helm itself never upgrades these CRDs.
      - A changed CRD makes the task changed, even if the release needs no upgrade. No CRD is ever deleted.
      - The task fails if a CRD would lose a served version, or a field that a stored object uses. A CRD that is
        otherwise only older than the cluster's is left alone.
      - It cannot be combined with O(skip_crds), and does nothing for an installed release if O(upgrade=never).
    type: bool
    default: false
    version_added: 6.8.0
seealso:
  - module: kubernetes.core.helm_releases
  - module: kubernetes.core.helm_info
  - module: kubernetes.core.helm_rollback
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
reason:
  description: Why the task is changed, such as the values or the chart's files that differ, or the release's state.
  returned: when changed
  type: str
  sample: "These values have changed: image.tag."
  version_added: 6.9.0
status:
  description:
    - The newest revision of the release after the task, or null if there is none.
    - It has the keys of the C(status) of M(kubernetes.core.helm_info), without C(manifest), C(hooks) and C(notes). In
      C(release_values), O(sensitive_values) are masked.
    - In check mode, it has only C(release_values) and C(values). Each is then a dictionary in which C(current) holds
      the deployed values and C(declared) holds the usual status.
  returned: success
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
  description:
    - The objects that differed from the release's manifest. With O(drift=correct), the task has restored them.
    - Each has C(api_version), C(kind), C(namespace), C(name), a C(state) of V(edited) or V(deleted), and the paths of
      the edited C(fields). A path ends at the first list that it reaches.
  returned: when O(drift) is V(warn) or V(correct), and O(release_state=present)
  type: list
  elements: dict
  version_added: 6.8.0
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

from ansible_collections.kubernetes.core.plugins.module_utils._helm.task import SPEC, run
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import execute


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
