# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: kustomize
short_description: Build manifests with kustomize
description:
  - Runs C(kustomize build) or C(kubectl kustomize) on the controller, and returns the manifests that it prints.
author: kubernetes.core contributors (!UNKNOWN)
requirements:
  - kustomize or kubectl
options:
  dir:
    description:
      - The directory that contains the C(kustomization.yaml), or a git URL. A relative path starts at the current
        working directory.
    default: "."
  binary_path:
    description:
      - The path of the program to run. Its file name must contain C(kustomize) or C(kubectl).
      - By default, the lookup searches E(PATH) and O(opt_dirs) for C(kustomize), and then for C(kubectl).
  opt_dirs:
    description: An additional directory, or a list of them, in which to search for the program.
  enable_helm:
    description: Whether to pass C(--enable-helm), which lets the kustomization render Helm charts.
    default: "False"
  environment:
    description:
      - Additional environment variables for the program, as a dictionary or as a string such as
        V(NAME=value OTHER=value).
    type: raw
    default: {}
seealso:
  - module: kubernetes.core.k8s
  - module: kubernetes.core.helm_template
"""

EXAMPLES = r"""
- name: Apply an overlay
  kubernetes.core.k8s:
    definition: "{{ lookup('kubernetes.core.kustomize', dir=playbook_dir ~ '/overlays/production') }}"

- name: Render one that holds a chart, through a proxy
  ansible.builtin.debug:
    msg: "{{ lookup('kubernetes.core.kustomize', dir='monitoring', enable_helm=true, environment=proxy) }}"
  vars:
    proxy:
      HTTPS_PROXY: http://proxy.example.com:3128
"""

RETURN = r"""
_list:
  description: A list with one string, which holds all documents as YAML.
  type: list
  elements: str
"""

import os
from collections.abc import Mapping
from typing import Any

from ansible.errors import AnsibleLookupError
from ansible.module_utils.common.process import get_bin_path
from ansible.plugins.lookup import LookupBase

from ..module_utils._runtime.errors import CoreException
from ..module_utils._runtime.module import as_boolean
from ..module_utils._runtime.process import run_program

_KEYWORDS = ("dir", "binary_path", "opt_dirs", "enable_helm", "environment")
_SUBCOMMANDS = {"kustomize": "build", "kubectl": "kustomize"}


class LookupModule(LookupBase):
    def run(self, terms: object, variables: object = None, **options: Any) -> list[str]:
        if terms:
            raise AnsibleLookupError("kustomize takes only keywords. Give the directory as dir='...'.")
        if unknown := sorted(set(options) - set(_KEYWORDS)):
            raise AnsibleLookupError(f"kustomize has no keyword {unknown[0]}. It has {', '.join(_KEYWORDS)}.")
        if "dir" in options and not options["dir"]:
            raise AnsibleLookupError("dir is empty. To build the current working directory, set dir='.'.")
        try:
            return [_build(options)]
        except CoreException as error:
            raise AnsibleLookupError(str(error)) from None


def _build(options: Mapping[str, Any]) -> str:
    program = str(options.get("binary_path") or _find_program(options.get("opt_dirs")))
    directory = str(options.get("dir", "."))
    argv = [program, _subcommand(program), f"./{directory}" if directory.startswith("-") else directory]
    if as_boolean("enable_helm", options.get("enable_helm") or False):
        argv.append("--enable-helm")
    done = run_program(argv, environment=_variables(options.get("environment") or {}))
    if done.rc and done.stderr:
        raise CoreException(f"kustomize command failed. exit code: {done.rc}, error: {done.stderr}")
    if done.rc:
        raise CoreException(f"kustomize command failed with unknown error. exit code: {done.rc}")
    return done.stdout


def _find_program(directories: str | list[str] | None) -> str:
    for name in _SUBCOMMANDS:
        try:
            return str(get_bin_path(name, opt_dirs=[directories] if isinstance(directories, str) else directories))
        except ValueError:
            continue
    raise CoreException("Failed to find required executable 'kubectl' and 'kustomize' in paths")


def _subcommand(program: str) -> str:
    """The end of the name decides first, so that `kubectl-kustomize` is kustomize."""
    name = os.path.basename(program)
    tools = [tool for tool in _SUBCOMMANDS if name.endswith(tool)] or [tool for tool in _SUBCOMMANDS if tool in name]
    if not tools:
        raise CoreException(f"unexpected tool provided as parameter {program}, expected one of kustomize, kubectl.")
    return _SUBCOMMANDS[tools[0]]


def _variables(given: object) -> dict[str, str]:
    if isinstance(given, Mapping):
        return {str(name): str(value) for name, value in given.items()}
    pairs = [word.partition("=") for word in given.split()] if isinstance(given, str) else None
    if pairs is None or not all(name and equals for name, equals, value in pairs):
        raise CoreException(
            "environment should be dict or string in the format key=value, multiple pairs separated by space"
        )
    return {name: value for name, equals, value in pairs}
