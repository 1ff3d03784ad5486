#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_pull
short_description: Download a chart
description:
  - Downloads a chart into a directory, as an archive or unpacked. A failed download leaves the directory as it was.
  - Nothing is downloaded if the chart is there already in exactly O(chart_version). Otherwise the task is changed if
    the download differs from what is there. Check mode downloads nothing, and so then reports a change.
author:
  - kubernetes.core contributors (!UNKNOWN)
requirements:
  - helm >= 3.0.0
  - PyYAML
options:
  binary_path:
    description: The helm program to run. By default it is looked for on E(PATH).
    type: path
  chart_ref:
    description: The chart, as a URL, an C(oci://) reference, C(repository/name), or a bare name with O(repo_url).
    type: str
    required: true
  chart_version:
    description: The chart's version, or a range such as V(^1.2). By default the newest stable one.
    type: str
  chart_devel:
    description: Consider development versions too. Cannot be combined with O(chart_version).
    type: bool
  destination:
    description: The directory to download into. It is created if it is missing.
    type: path
    required: true
  untar_chart:
    description: Unpack the chart. An unpacked copy of the same chart in another version is replaced.
    type: bool
    default: false
  force:
    description: Always download, and replace whatever has the chart's name in O(destination).
    type: bool
    default: false
  repo_url:
    description: The URL of the repository that holds the chart.
    type: str
    aliases: [url, chart_repo_url]
  repo_username:
    description: The user for the repository. Needs O(repo_password).
    type: str
    aliases: [username, chart_repo_username]
  repo_password:
    description:
      - The password for the repository.
      - Helm takes it only as an argument, where other users of the host can see it. To avoid that, store it with
        M(kubernetes.core.helm_repository) or M(kubernetes.core.helm_registry_auth).
    type: str
    aliases: [password, chart_repo_password]
  pass_credentials:
    description: Send the credentials to other hosts too, when the repository's index points there.
    type: bool
    default: false
  verify_chart:
    description: Check the chart's signature.
    type: bool
    default: false
  verify_chart_keyring:
    description: The public keys by which to check the signature.
    type: path
  provenance:
    description: Download the chart's provenance file too.
    type: bool
    default: false
  chart_ca_cert:
    description: A file of certificate authorities by which to check the server. Needs helm 3.1.0.
    type: path
  chart_ssl_cert_file:
    description: A client certificate to present to the server. Needs helm 3.1.0.
    type: path
  chart_ssl_key_file:
    description: The key of O(chart_ssl_cert_file). Needs helm 3.1.0.
    type: path
  skip_tls_certs_check:
    description: Do not check the server's certificate. Needs helm 3.3.0.
    type: bool
    default: false
    aliases: [insecure_skip_tls_verify]
  plain_http:
    description: Reach an OCI registry without TLS. Needs helm 3.13.0.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Keep an unpacked copy of a chart
  kubernetes.core.helm_pull:
    chart_ref: web
    repo_url: https://charts.example.com
    chart_version: 1.2.0
    untar_chart: true
    destination: vendor/charts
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
msg:
  description: That the chart was there already, or why the task failed.
  returned: when unchanged or failed
  type: str
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._helm import downloads
from ansible_collections.kubernetes.core.plugins.module_utils._helm.binary import BINARY_OPTIONS, FAILURE, Call, Helm
from ansible_collections.kubernetes.core.plugins.module_utils._helm.command import (
    Disguised,
    Word,
    flags,
    operands_first,
    shown,
    spaced,
)
from ansible_collections.kubernetes.core.plugins.module_utils._module import Module, Result, Spec, execute
from ansible_collections.kubernetes.core.plugins.module_utils._secrets import MASK

SPEC = Spec(
    {
        **BINARY_OPTIONS,
        "chart_ref": {"type": "str", "required": True},
        "chart_version": {"type": "str"},
        "chart_devel": {"type": "bool"},
        "destination": {"type": "path", "required": True},
        "untar_chart": {"type": "bool", "default": False},
        "force": {"type": "bool", "default": False},
        "repo_url": {"type": "str", "aliases": ["url", "chart_repo_url"]},
        "repo_username": {"type": "str", "aliases": ["username", "chart_repo_username"]},
        "repo_password": {"type": "str", "no_log": True, "aliases": ["password", "chart_repo_password"]},
        "pass_credentials": {"type": "bool", "default": False, "no_log": False},
        "verify_chart": {"type": "bool", "default": False},
        "verify_chart_keyring": {"type": "path"},
        "provenance": {"type": "bool", "default": False},
        "chart_ca_cert": {"type": "path"},
        "chart_ssl_cert_file": {"type": "path"},
        "chart_ssl_key_file": {"type": "path"},
        "skip_tls_certs_check": {"type": "bool", "default": False, "aliases": ["insecure_skip_tls_verify"]},
        "plain_http": {"type": "bool", "default": False},
    },
    mutually_exclusive=[("chart_version", "chart_devel")],
    required_by={"repo_username": "repo_password", "repo_password": "repo_username"},
)

_GATES = {
    "chart_ca_cert": "3.1.0",
    "chart_ssl_cert_file": "3.1.0",
    "chart_ssl_key_file": "3.1.0",
    "skip_tls_certs_check": "3.3.0",
    "plain_http": "3.13.0",
}
_SOURCE_FLAGS = {
    "chart_version": "--version ",
    "verify_chart_keyring": "--keyring ",
    "repo_url": "--repo ",
    "repo_username": "--username ",
}
_OTHER_FLAGS = {
    "chart_ca_cert": "--ca-file ",
    "chart_ssl_cert_file": "--cert-file ",
    "chart_ssl_key_file": "--key-file ",
    "verify_chart": "--verify",
    "provenance": "--prov",
    "pass_credentials": "--pass-credentials",
    "skip_tls_certs_check": "--insecure-skip-tls-verify",
    "chart_devel": "--devel",
    "untar_chart": "--untar",
    "plain_http": "--plain-http",
}


def run(module: Module) -> Result:
    params = module.params
    helm = Helm(params["binary_path"])
    helm.require_supported()
    helm.require(_GATES, params, prefix="Parameter ")
    reference, version, destination = params["chart_ref"], params["chart_version"], Path(params["destination"])
    if version and not params["force"] and downloads.is_present(destination, reference, version, params["untar_chart"]):
        message = f"Chart {reference} version {version} already exists in destination directory"
        return {"changed": False, "msg": message, **Call("").fields_with_rc}
    if module.check_mode:
        return {"changed": True, **helm.planned(*_command(params, destination)).fields_with_rc}

    try:
        with downloads.staging(destination) as staged:
            call = helm.attempt(*_command(params, staged))
            if call.rc:
                raise CoreException(FAILURE, **call.fields_with_rc)
            changed = downloads.move_into(staged, destination, params["force"])
    except OSError as error:
        raise CoreException(f"Could not write the chart to {destination}: {error.strerror}") from error
    remark = {} if changed else {"msg": f"Chart {reference} already exists in destination directory"}
    return {"changed": changed, **remark, **call.fields_with_rc}


def _command(params: Mapping[str, Any], directory: Path) -> list[Word]:
    words: list[Word] = [*flags(_SOURCE_FLAGS, params)]
    if params["repo_password"]:
        words.append(Disguised(f"--password={params['repo_password']}", f"--password {MASK}"))
    words.append(Disguised(f"--destination={directory}", shown(spaced("--destination", params["destination"]))))
    return ["pull", *operands_first([*words, *flags(_OTHER_FLAGS, params)], params["chart_ref"])]


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
