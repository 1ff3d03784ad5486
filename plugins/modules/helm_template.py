#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_template
short_description: Render a chart without a cluster
description:
  - Runs C(helm template), and returns the manifests or writes them to a directory. It does not contact a cluster.
  - The task always reports a change. If the manifests have a Secret, Ansible's output does not show its values.
extends_documentation_fragment:
  - kubernetes.core.helm_common_options.binary
  - kubernetes.core.helm_chart_options
  - kubernetes.core.attributes
attributes:
  check_mode:
    support: partial
    details: The chart is not rendered, and the task reports a change.
options:
  chart_ref:
    description: The chart, given as a directory, an archive, a URL, an C(oci://) reference or C(repository/name).
    type: path
    required: true
  insecure_registry:
    description: Whether to skip verifying the certificate of the server that holds the chart.
    type: bool
    default: false
  dependency_update:
    description: Whether to fetch the chart's dependencies if they are missing.
    type: bool
    default: false
    aliases: [dep_up]
  release_name:
    description: The name that the templates see as C(.Release.Name).
    type: str
    aliases: [name]
  release_namespace:
    description: The namespace that the templates see as C(.Release.Namespace).
    type: str
  show_only:
    description:
      - The templates whose output you want, such as V(templates/service.yaml). By default, you get the output of all of
        them.
    type: list
    elements: str
    default: []
  include_crds:
    description: Whether to include the CustomResourceDefinitions in the chart's C(crds) directory.
    type: bool
    default: false
  disable_hook:
    description: Whether to leave out the chart's hooks.
    type: bool
    default: false
  output_dir:
    description: The directory in which to write one file for each template. The manifests are then not returned.
    type: path
  kube_version:
    description:
      - The Kubernetes version that the templates see as C(.Capabilities.KubeVersion), such as V(1.30.2). This needs
        helm 3.6.0 or later.
      - Quote a version of two numbers, because YAML reads C(1.30) as C(1.3).
    type: str
    version_added: 6.8.0
  api_versions:
    description:
      - The API versions to add to C(.Capabilities.APIVersions), such as V(monitoring.coreos.com/v1). Some charts do not
        render a ServiceMonitor without it.
    type: list
    elements: str
    version_added: 6.8.0
seealso:
  - module: kubernetes.core.helm
  - module: kubernetes.core.helm_pull
"""

EXAMPLES = r"""
- name: Render for a cluster that runs the Prometheus operator
  kubernetes.core.helm_template:
    name: web
    chart_ref: charts/web
    kube_version: 1.30.2
    api_versions: [monitoring.coreos.com/v1]
  register: rendered

- name: Write one template's output to a directory
  kubernetes.core.helm_template:
    chart_ref: charts/web
    show_only: [templates/service.yaml]
    output_dir: build
"""

RETURN = r"""
command:
  description: The helm command line, with any password masked.
  returned: always
  type: str
stdout:
  description: What helm printed on standard output. Without O(output_dir), these are the rendered manifests.
  returned: always
  type: str
stderr:
  description: What helm printed on standard error.
  returned: always
  type: str
rc:
  description: The exit status of helm.
  returned: always
  type: int
"""

import re
from dataclasses import dataclass

from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart.source import SOURCE_OPTIONS, Source
from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart.values import VALUES_OPTIONS, Values
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.binary import BINARY_OPTIONS, Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.command import (
    PlainOptions,
    expand,
    flag_and_value,
    joined,
    operands_first,
    spaced,
    switch,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.repositories import update_cache
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.secrets import secret_values
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

SPEC = Spec(
    {
        **BINARY_OPTIONS,
        **SOURCE_OPTIONS,
        **VALUES_OPTIONS,
        "chart_ref": {"type": "path", "required": True},
        "insecure_registry": {"type": "bool", "default": False},
        "dependency_update": {"type": "bool", "default": False, "aliases": ["dep_up"]},
        "release_name": {"type": "str", "aliases": ["name"]},
        "release_namespace": {"type": "str"},
        "show_only": {"type": "list", "elements": "str", "default": []},
        "include_crds": {"type": "bool", "default": False},
        "disable_hook": {"type": "bool", "default": False},
        "output_dir": {"type": "path"},
        "kube_version": {"type": "str"},
        "api_versions": {"type": "list", "elements": "str"},
    },
)


@dataclass(frozen=True)
class TemplateOptions(PlainOptions):
    binary_path: str | None
    update_repo_cache: bool
    dependency_update: bool
    release_name: str | None
    release_namespace: str | None
    show_only: list[str] | None
    include_crds: bool
    disable_hook: bool
    output_dir: str | None
    kube_version: str | None
    api_versions: list[str] | None


def run(module: Module) -> Result:
    options, source, values = TemplateOptions.of(module.params), Source.of(module.params), Values.of(module.params)
    helm = Helm(options.binary_path)
    helm.require(plain_http=source.plain_http, kube_version=options.kube_version)
    if re.fullmatch(r"1\.\d", options.kube_version or ""):
        raise CoreException(
            f"kube_version is {options.kube_version}, which is how YAML reads an unquoted {options.kube_version}0. "
            "Quote the version, or give all three of its numbers."
        )
    if options.update_repo_cache:
        update_cache(module, helm, source.repository)
    if not module.check_mode:
        source = source.for_helm(module, helm)
    flags = [*_flags(options, source), *values.flags(module, helm, "-f")]
    operands = [options.release_name, source.reference] if options.release_name else [source.reference]
    words = ["template", *operands_first(flags, *operands)]
    if module.check_mode:
        helm.require_supported()
        call = helm.planned(*words)
    else:
        call = helm.run(*words)
    module.result_secrets |= secret_values(call.output)
    return {"changed": True, **call.fields_with_rc, "stdout": call.output}


def _flags(options: TemplateOptions, source: Source) -> list[str]:
    flags = [
        *switch("--dependency-update", options.dependency_update),
        *source.location_flags,
        *switch("--no-hooks", options.disable_hook),
        *joined("--output-dir", options.output_dir),
        *source.download_flags,
        *spaced("-n", options.release_namespace),
        *switch("--include-crds", options.include_crds),
        *joined("--kube-version", options.kube_version),
    ]
    for api_version in options.api_versions or ():
        flags += joined("--api-versions", api_version)
    for template in options.show_only or ():
        flags += flag_and_value("-s", expand(template))
    return flags


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
