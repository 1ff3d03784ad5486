#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_template
short_description: Render a chart without a cluster
description:
  - Runs C(helm template), and returns the manifests or writes them to a directory.
  - The task is always changed. In check mode nothing is rendered.
author:
  - kubernetes.core contributors (!UNKNOWN)
requirements:
  - helm >= 3.0.0
  - PyYAML
extends_documentation_fragment:
  - kubernetes.core.helm_chart_options
options:
  binary_path:
    description: The helm program to run. By default it is looked for on E(PATH).
    type: path
  chart_ref:
    description: The chart, as a directory, an archive, a URL, an C(oci://) reference or C(repository/name).
    type: path
    required: true
  insecure_registry:
    description: Do not check the certificate of the server that holds the chart.
    type: bool
    default: false
  dependency_update:
    description: Fetch the chart's dependencies if they are missing.
    type: bool
    default: false
    aliases: [dep_up]
  release_name:
    description: The release name that the templates see.
    type: str
    aliases: [name]
  release_namespace:
    description: The namespace that the templates see.
    type: str
  show_only:
    description: Render only these templates, such as V(templates/service.yaml).
    type: list
    elements: str
    default: []
  include_crds:
    description: Include the definitions in the chart's C(crds) directory.
    type: bool
    default: false
  disable_hook:
    description: Leave out the chart's hooks.
    type: bool
    default: false
  output_dir:
    description: Write a file for each template under this directory, instead of returning the manifests.
    type: path
"""

EXAMPLES = r"""
- name: Render a chart
  kubernetes.core.helm_template:
    name: web
    chart_ref: charts/web
    values:
      replicas: 2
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
  description: What helm printed on standard output.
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

from ansible_collections.kubernetes.core.plugins.module_utils._helm.binary import BINARY_OPTIONS, Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart import SOURCE_OPTIONS
from ansible_collections.kubernetes.core.plugins.module_utils._helm.command import expand, flags, operands_first, spaced
from ansible_collections.kubernetes.core.plugins.module_utils._helm.values import (
    VALUES_OPTIONS,
    chart_secrets,
    value_flags,
)
from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute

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
    },
    more_secrets=chart_secrets,
)

_FLAGS = {
    "dependency_update": "--dependency-update",
    "chart_repo_url": "--repo=",
    "chart_version": "--version=",
    "disable_hook": "--no-hooks",
    "output_dir": "--output-dir=",
    "insecure_registry": "--insecure-skip-tls-verify",
    "plain_http": "--plain-http",
    "release_namespace": "-n ",
    "include_crds": "--include-crds",
}


def run(module: Module) -> Result:
    params = module.params
    helm = Helm(params["binary_path"])
    helm.require({"plain_http": "3.13.0"}, params)
    if params["update_repo_cache"]:
        helm.run("repo", "update")
    selection = [word for template in params["show_only"] or () for word in spaced("-s", expand(template))]
    options = [*flags(_FLAGS, params), *selection, *value_flags(module, helm, "-f")]
    words = ["template", *operands_first(options, *filter(None, [params["release_name"]]), params["chart_ref"])]
    if module.check_mode:
        helm.require_supported()
    call = helm.planned(*words) if module.check_mode else helm.run(*words)
    return {"changed": True, **call.fields_with_rc, "stdout": call.output}


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
