#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: helm_pull
short_description: Download a chart
description:
  - Downloads a chart into a directory, as an archive or unpacked. A failed download leaves the directory as it was.
  - If the directory already has exactly the version in O(chart_version), nothing is downloaded. Otherwise, the task is
    changed if the download differs from what the directory has.
extends_documentation_fragment:
  - kubernetes.core.helm_common_options.binary
  - kubernetes.core.attributes
attributes:
  check_mode:
    support: partial
    details:
      - Nothing is downloaded, so the task reports a change unless the directory has exactly the version in
        O(chart_version).
options:
  chart_ref:
    description:
      - The chart, given as a URL, an C(oci://) reference or C(repository/name). With O(repo_url), it is only the
        chart's name.
    type: str
    required: true
  chart_version:
    description: The version of the chart, or a range such as V(^1.2). By default, helm takes the newest stable version.
    type: str
  chart_devel:
    description:
      - Whether prerelease versions count when helm picks the newest version. It cannot be combined with
        O(chart_version).
    type: bool
  destination:
    description: The directory to download into. It is created if it does not exist.
    type: path
    required: true
  untar_chart:
    description: Whether to unpack the chart. An unpacked copy of another version of the same chart is replaced.
    type: bool
    default: false
  force:
    description: Whether to download every time, and to replace whatever has the chart's name in O(destination).
    type: bool
    default: false
  repo_url:
    description: The URL of the repository that holds the chart.
    type: str
    aliases: [url, chart_repo_url]
  repo_username:
    description: The user name for the repository. It requires O(repo_password).
    type: str
    aliases: [username, chart_repo_username]
  repo_password:
    description: The password for the repository. Helm reads it from a private file, so it is in no argument list.
    type: str
    aliases: [password, chart_repo_password]
  pass_credentials:
    description: Whether to send the credentials to another host too, when the repository's index points there.
    type: bool
    default: false
  verify_chart:
    description: Whether to verify the chart's signature.
    type: bool
    default: false
  verify_chart_keyring:
    description: The path of the keyring with the public keys that verify the signature.
    type: path
  provenance:
    description: Whether to download the chart's provenance file too.
    type: bool
    default: false
  chart_ca_cert:
    description: The path of the CA certificates that verify the server. This needs helm 3.1.0 or later.
    type: path
  chart_ssl_cert_file:
    description: The path of a client certificate to present to the server. This needs helm 3.1.0 or later.
    type: path
  chart_ssl_key_file:
    description: The path of the private key for O(chart_ssl_cert_file). This needs helm 3.1.0 or later.
    type: path
  skip_tls_certs_check:
    description: Whether to skip verifying the server's certificate. This needs helm 3.3.0 or later.
    type: bool
    default: false
    aliases: [insecure_skip_tls_verify]
  plain_http:
    description: Whether to reach an OCI registry over plain HTTP. This needs helm 3.13.0 or later.
    type: bool
    default: false
seealso:
  - module: kubernetes.core.helm
  - module: kubernetes.core.helm_repository
  - module: kubernetes.core.helm_registry_auth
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
  description: A message that says that the chart was already there, or why the task failed.
  returned: when unchanged or failed
  type: str
"""

from dataclasses import dataclass, replace
from pathlib import Path

from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart import downloads
from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart.source import Source
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.binary import (
    BINARY_OPTIONS,
    FAILURE,
    Call,
    Helm,
)
from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.command import (
    MaskedArgument,
    PlainOptions,
    Word,
    operands_first,
    refuse_empty,
    spaced,
    switch,
)
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.credentials import MASK
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.module import Module, Result, Spec, execute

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


@dataclass(frozen=True)
class PullOptions(PlainOptions):
    binary_path: str | None
    destination: str
    untar_chart: bool
    force: bool
    verify_chart: bool
    verify_chart_keyring: str | None
    provenance: bool


def run(module: Module) -> Result:
    options, source = PullOptions.of(module.params), Source.of(module.params)
    refuse_empty("chart_ref", source.reference)
    refuse_empty("destination", options.destination)
    helm = Helm(options.binary_path)
    helm.require_supported()
    helm.require(
        "Parameter ",
        chart_ca_cert=source.ca_cert,
        chart_ssl_cert_file=source.client_cert,
        chart_ssl_key_file=source.client_key,
        skip_tls_certs_check=source.is_insecure,
        plain_http=source.plain_http,
    )
    reference, version, destination = source.reference, source.version, Path(options.destination)
    if version and not options.force and downloads.is_present(destination, reference, version, options.untar_chart):
        message = f"Chart {reference} version {version} already exists in destination directory"
        return {"changed": False, "msg": message, **Call("").fields_with_rc}
    # The result shows the command that the task describes. The one that runs has private files and a staging directory.
    described = helm.planned(*_command(options, source, options.destination))
    if module.check_mode:
        return {"changed": True, **described.fields_with_rc}

    if source.has_password:
        helm, source = source.in_private(module, helm)
    try:
        with downloads.staging(destination) as staged:
            call = replace(helm.attempt(*_command(options, source, str(staged))), command=described.command)
            if call.rc:
                raise CoreException(FAILURE, **call.fields_with_rc)
            changed = downloads.move_into(staged, destination, options.force)
    except OSError as error:
        raise CoreException(f"Could not write the chart to {destination}: {error.strerror}") from error
    result = {"changed": changed, **call.fields_with_rc}
    if not changed:
        result["msg"] = f"Chart {reference} already exists in destination directory"
    return result


def _command(options: PullOptions, source: Source, directory: str) -> list[Word]:
    flags: list[Word] = [
        *spaced("--version", source.version),
        *spaced("--keyring", options.verify_chart_keyring),
        *spaced("--repo", source.repo_url),
        *spaced("--username", source.username),
    ]
    if source.password:
        flags.append(MaskedArgument(None, f"--password {MASK}"))
    flags += [
        *spaced("--destination", directory),
        *spaced("--ca-file", source.ca_cert),
        *spaced("--cert-file", source.client_cert),
        *spaced("--key-file", source.client_key),
        *switch("--verify", options.verify_chart),
        *switch("--prov", options.provenance),
        *switch("--pass-credentials", source.pass_credentials),
        *switch("--untar", options.untar_chart),
        *source.download_flags,
    ]
    return ["pull", *operands_first(flags, source.reference)]


def main() -> None:
    execute(SPEC, run)


if __name__ == "__main__":
    main()
