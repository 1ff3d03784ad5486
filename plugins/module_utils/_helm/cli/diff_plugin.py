"""Asks the helm-diff plugin what an upgrade would change."""

from __future__ import annotations

from ..._runtime.errors import CoreException
from ..release.deployment import Deployment
from .binary import is_at_least
from .command import joined, switch


def usable_version(deployment: Deployment) -> str | None:
    """Return the version of helm-diff, if it is installed and has a flag for everything that the task needs."""
    options = deployment.options
    version = next((row["version"] for row in deployment.plugins if row["name"] == "diff"), None)
    if version is None:
        return None
    if not is_at_least(version, "3.14.0") and deployment.helm.is_at_least("4.0.0"):
        deployment.module.warn(
            "Idempotency checks are currently disabled due to a version mismatch. "
            f"Helm version {deployment.helm.version} requires helm-diff >= 3.14.0, but the environment is currently "
            f"running {version}. Please align the plugin versions to restore standard behavior."
        )
        return None
    lacks_flag = (
        options.plain_http
        or (options.chart_repo_url and not is_at_least(version, "3.4.1"))
        or (options.post_renderer_args and not is_at_least(version, "3.9.0"))
        or (options.take_ownership and not is_at_least(version, "3.11.0"))
    )
    return None if lacks_flag else version


def differences(deployment: Deployment, version: str) -> str:
    options = deployment.options
    if options.reset_then_reuse_values:
        _require_reset_then_reuse(deployment, version)
    chart = deployment.chart.reference
    if chart.startswith("-"):
        # Helm picks its own flags out of a plugin's arguments even after `--`.
        chart = f"./{chart}"
    flags = [
        *switch(f"--reset-values={options.reset_values}", not options.replace),
        *joined("--repo", options.chart_repo_url),
        *joined("--version", options.chart_version),
        *switch("--devel", options.chart_devel),
        *deployment.post_renderer_flags,
        *switch("--reuse-values", options.reuse_values),
        *switch("--reset-then-reuse-values", options.reset_then_reuse_values),
        *switch("--skip-schema-validation", options.skip_schema_validation),
        *switch("--insecure-skip-tls-verify", options.insecure_skip_tls_verify),
        *switch("--take-ownership", options.take_ownership),
        *deployment.value_flags,
    ]
    return deployment.helm.run("diff", "upgrade", options.release_name, chart, *flags).output.strip()


def _require_reset_then_reuse(deployment: Deployment, version: str) -> None:
    message = ""
    if not is_at_least(version, "3.9.12"):
        message = f"reset_then_reuse_values requires helm diff >= 3.9.12, current version is {version}\n"
    message += deployment.helm.too_old_for("reset_then_reuse_values", "3.14.0") or ""
    if message:
        raise CoreException(message)
