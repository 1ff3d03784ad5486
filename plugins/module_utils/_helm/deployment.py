"""The commands that deploy a release, or rehearse that."""

from __future__ import annotations

import functools

from .._errors import CoreException
from .._module import Module
from .binary import Helm
from .chart import DOWNLOAD_FLAGS, SOURCE_FLAGS, Chart
from .command import Word, expand, flags, operands_last
from .release import Release, from_dry_run, parse_json
from .values import private_values_flag, value_flags

# These are checked on every run, the next ones only when a deploy is due.
STANDING_GATES = {"plain_http": "3.13.0", "take_ownership": "3.17.0", "skip_schema_validation": "3.16.0"}
_DEPLOY_GATES = {
    "reset_then_reuse_values": "3.14.0",
    "wait_for_jobs": "3.5.0",
    "server_side": "4.0.0",
    "force_conflicts": "4.0.0",
    "insecure_skip_tls_verify": "3.16.0",
}
# What a dry run needs as well.
_RENDER_FLAGS = {
    **DOWNLOAD_FLAGS,
    "post_renderer": "--post-renderer=",
    "take_ownership": "--take-ownership",
    "skip_schema_validation": "--skip-schema-validation",
    "dependency_update": "--dependency-update",
}
_APPLY_FLAGS = {
    "wait": "--wait",
    "wait_for_jobs": "--wait-for-jobs",
    "wait_timeout": "--timeout ",
    "timeout": "--timeout ",
    "server_side": "--server-side=",
    "force_conflicts": "--force-conflicts",
    "cleanup_on_fail": "--cleanup-on-fail",
    "disable_hook": "--no-hooks",
    "create_namespace": "--create-namespace",
    "skip_crds": "--skip-crds",
    "history_max": "--history-max=",
}
# Fetching the server's schemas would take over half of a dry run's time, and the real deploy checks them anyway.
_ON_SERVER = ["--dry-run=server", "--disable-openapi-validation"]


def ignored_reuse_options(module: Module) -> list[str]:
    """Return a warning for each way of reusing values that another option overrules."""
    params = module.params
    asked = [name for name in ("reuse_values", "reset_then_reuse_values") if params[name]]
    if params["replace"]:
        if params["reuse_values"] is False:
            asked.insert(0, "reuse_values")
        cause = "replace=true deploys through 'helm install', which does not accept the flag."
    elif params["reset_values"]:
        cause = "reset_values is true. Set reset_values=false to make it take effect."
    else:
        asked, cause = asked[1:], "reuse_values is true. Set reuse_values=false to make it take effect."
    return [f"{name} is ignored because {cause}" for name in asked]


class Deployment:
    def __init__(self, module: Module, helm: Helm, chart: Chart, stored: Release | None) -> None:
        self.module, self.helm, self.chart, self.stored = module, helm, chart, stored
        params = module.params
        # `install --replace` refuses a name that is in use.
        self.installs = params["replace"] and not (stored and stored.status == "deployed")
        # The task's options, less those that others make void.
        self.options = {
            **params,
            "post_renderer": expand(params["post_renderer"] or ""),
            "dependency_update": chart.fetch_dependencies,
            **({} if params["wait"] else {"wait_for_jobs": False, "wait_timeout": None}),
            **({"reuse_values": None, "reset_then_reuse_values": False} if params["replace"] else {}),
        }

    @functools.cached_property
    def value_flags(self) -> list[str]:
        return value_flags(self.module, self.helm, "--values")

    @property
    def source_flags(self) -> list[str]:
        return flags(SOURCE_FLAGS, self.options)

    def command(self) -> list[Word]:
        """Return the words of the real deploy, or fail if this helm cannot do what the task asks."""
        self._validate()
        options = dict(self.options)
        if self.installs and options["server_side"] == "auto":
            options["server_side"] = None
        verb = ["install", "--replace"] if self.installs else ["upgrade", "-i", *self._reuse_flags()]
        words = [*flags({**_APPLY_FLAGS, **_RENDER_FLAGS}, options), *self._renamed_flags(), *self.value_flags]
        return [*self.source_flags, *verb, *operands_last(words, options["release_name"], options["chart_ref"])]

    @functools.cached_property
    def rehearsal(self) -> Release | None:
        """What the deploy would store, or None if helm cannot tell."""
        words = ["upgrade", "-i", *self._reuse_flags(), *self.value_flags]
        rehearsed = self._dry_run(_ON_SERVER, words)
        if rehearsed is None and not self.helm.is_at_least("3.13.0"):
            return self._dry_run(["--dry-run"], words)
        return rehearsed

    def rehearse_first_install(self, rehearsal: Release) -> Release | None:
        """Render the same chart with the same values, but as revision 1."""
        return self._dry_run(_ON_SERVER, ["install", private_values_flag(self.module, rehearsal.values)])

    def _dry_run(self, mode: list[str], words: list[str]) -> Release | None:
        words = [*self.source_flags, *words, *mode, "--output=json", *flags(_RENDER_FLAGS, self.options)]
        call = self.helm.attempt(*operands_last(words, self.options["release_name"], self.chart.reference))
        return None if call.rc else from_dry_run(self.helm.parsed(call, parse_json))

    def _validate(self) -> None:
        options = self.options
        self.helm.require(_DEPLOY_GATES, options)
        if options["cleanup_on_fail"] and options["replace"]:
            raise CoreException(
                "cleanup_on_fail is only supported by 'helm upgrade' and cannot be used with replace=true"
            )
        if options["force_conflicts"] and options["server_side"] == "false":
            raise CoreException(
                "force_conflicts requires server-side apply to be enabled and cannot be used with server_side=false"
            )

    def _reuse_flags(self) -> list[str]:
        options = self.options
        if options["replace"]:
            # An install keeps no values. Nor does an upgrade, unless it is given none.
            would_keep = self.stored and self.stored.values and not (options["release_values"] or options["set_values"])
            return ["--reset-values"] if would_keep else []
        switches = {"reset_values": "--reset-values", "reset_then_reuse_values": "--reset-then-reuse-values"}
        reuse = [] if options["reuse_values"] is None else [f"--reuse-values={options['reuse_values']}"]
        return [*flags(switches, options), *reuse]

    def _renamed_flags(self) -> list[str]:
        """Return the flags that Helm 3 and 4 spell differently."""
        words = []
        if self.options["atomic"]:
            words.append("--rollback-on-failure" if self.helm.is_at_least("4.0.0") else "--atomic")
        if self.options["force"] and not self.installs and self.stored and self.stored.status in ("deployed", "failed"):
            words += ["--server-side=false", "--force-replace"] if self.helm.is_at_least("4.0.0") else ["--force"]
        return words
