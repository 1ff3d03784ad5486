"""Asks the helm-diff plugin what an upgrade would change."""

from __future__ import annotations

from .._errors import CoreException
from .binary import is_at_least
from .chart import DOWNLOAD_FLAGS
from .command import flags
from .deployment import Deployment

_FLAGS = {
    "chart_repo_url": "--repo=",
    "chart_version": "--version=",
    "post_renderer": "--post-renderer=",
    "reuse_values": "--reuse-values",
    "reset_then_reuse_values": "--reset-then-reuse-values",
    "skip_schema_validation": "--skip-schema-validation",
    **DOWNLOAD_FLAGS,
}


def can_decide(deployment: Deployment, version: str) -> bool:
    if not is_at_least(version, "3.14.0") and deployment.helm.is_at_least("4.0.0"):
        deployment.module.warn(
            "Idempotency checks are currently disabled due to a version mismatch. "
            f"Helm version {deployment.helm.version} requires helm-diff >= 3.14.0, but the environment is currently "
            f"running {version}. Please align the plugin versions to restore standard behavior."
        )
        return False
    return not deployment.options["chart_repo_url"] or is_at_least(version, "3.4.1")


def differences(deployment: Deployment, version: str) -> str:
    options = deployment.options
    if options["reset_then_reuse_values"]:
        _require_reset_then_reuse(deployment, version)
    reset = [] if options["replace"] else [f"--reset-values={options['reset_values']}"]
    # Helm picks its own flags out of a plugin's arguments even after `--`.
    chart = deployment.chart.reference
    operands = [options["release_name"], f"./{chart}" if chart.startswith("-") else chart]
    words = [*operands, *reset, *flags(_FLAGS, options), *deployment.value_flags]
    return deployment.helm.run("diff", "upgrade", *words).output.strip()


def _require_reset_then_reuse(deployment: Deployment, version: str) -> None:
    message = ""
    if not is_at_least(version, "3.9.12"):
        message = f"reset_then_reuse_values requires helm diff >= 3.9.12, current version is {version}\n"
    message += deployment.helm.shortfall("reset_then_reuse_values", "3.14.0") or ""
    if message:
        raise CoreException(message)
