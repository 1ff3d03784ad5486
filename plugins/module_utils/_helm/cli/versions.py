"""What each version of helm can do."""

from __future__ import annotations

import re

# An option's own name is its key, since messages quote it.
MINIMUM_VERSIONS = {
    "chart_ca_cert": "3.1.0",
    "chart_ssl_cert_file": "3.1.0",
    "chart_ssl_key_file": "3.1.0",
    "--description": "3.1.0",
    "--disable-openapi-validation": "3.2.0",
    "skip_tls_certs_check": "3.3.0",
    "wait_for_jobs": "3.5.0",
    "kube_version": "3.6.0",
    "uninstall --wait": "3.7.0",
    "registry": "3.8.0",
    "repo add --password-stdin": "3.8.0",
    "upgrade --dependency-update": "3.8.0",
    "post_renderer_args": "3.9.0",
    "patches": "3.9.0",
    "--set-json": "3.10.0",
    "plain_http": "3.13.0",
    "--labels": "3.13.0",
    "--dry-run=server": "3.13.0",
    # Older versions store the default values as the templates left them, which may be with a random password.
    "unaltered defaults": "3.13.0",
    "reset_then_reuse_values": "3.14.0",
    "insecure_skip_tls_verify": "3.16.0",
    "skip_schema_validation": "3.16.0",
    "take_ownership": "3.17.0",
    "plain_http option": "3.18.0",
    "server_side": "4.0.0",
    "force_conflicts": "4.0.0",
    "keyring parameter": "4.0.0",
    "verify parameter": "4.0.0",
    "--rollback-on-failure": "4.0.0",
    "--force-replace": "4.0.0",
    "list of every state": "4.0.0",
    "post-renderer plugins": "4.0.0",
}


def is_at_least(version: str, minimum: str) -> bool:
    """Compare by the first three numbers, so that a release candidate counts as its release."""
    return _three_numbers(version) >= _three_numbers(minimum)


def _three_numbers(version: str) -> list[int]:
    without_suffix = re.split("[-+]", version)[0]
    numbers = [int(number) for number in re.findall(r"\d+", without_suffix)]
    return [*numbers, 0, 0, 0][:3]


def same_version(left: object, right: object) -> bool:
    return str(left).removeprefix("v") == str(right).removeprefix("v")
