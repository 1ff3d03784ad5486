"""The commands that deploy a release, and their dry runs."""

from __future__ import annotations

import functools
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..._runtime.data import Object, deep_merge
from ..._runtime.errors import CoreException
from ..._runtime.module import Module
from ..chart import values
from ..chart.source import Chart, ChartOptions
from ..cli.binary import Helm
from ..cli.command import Word, expand, joined, operands_last, spaced, switch
from .record import NONE, Record, chart_digest, files_digest, input_files, post_renderer_program
from .stored import Release, from_dry_run, parse_json

# Checked on every run.
MINIMUM_VERSIONS = {
    "plain_http": "3.13.0",
    "take_ownership": "3.17.0",
    "skip_schema_validation": "3.16.0",
    "post_renderer_args": "3.9.0",
}
# Checked only when there is something to deploy.
_MINIMUM_VERSIONS_TO_DEPLOY = {
    "reset_then_reuse_values": "3.14.0",
    "wait_for_jobs": "3.5.0",
    "server_side": "4.0.0",
    "force_conflicts": "4.0.0",
    "insecure_skip_tls_verify": "3.16.0",
}
# Fetching the server's schemas would take over half of a dry run's time, and the real deploy checks them anyway.
_SERVER_DRY_RUN = ["--dry-run=server", "--disable-openapi-validation"]


@dataclass(frozen=True)
class ReleaseOptions(ChartOptions, values.ValuesOptions):
    release_name: str
    release_namespace: str
    release_state: Literal["present", "absent"]
    upgrade: Literal["auto", "always", "never"]
    update_repo_cache: bool
    reset_values: bool
    reuse_values: bool | None
    reset_then_reuse_values: bool
    skip_schema_validation: bool
    post_renderer: str | None
    post_renderer_args: list[str] | None
    post_renderer_inputs: list[str] | None
    diff_format: str | None
    create_namespace: bool
    skip_crds: bool
    disable_hook: bool
    take_ownership: bool
    force: bool
    server_side: str | None
    force_conflicts: bool
    replace: bool
    history_max: int | None
    wait: bool
    wait_for_jobs: bool
    timeout: str | None
    wait_timeout: str | None
    atomic: bool
    cleanup_on_fail: bool
    purge: bool

    @property
    def reuses_values(self) -> bool:
        """Whether an upgrade lays the task's values over those of the release."""
        return not self.reset_values and bool(self.reuse_values or self.reset_then_reuse_values)

    @property
    def reuses_defaults(self) -> bool:
        """Whether an upgrade also keeps the default values of the chart that the release has now."""
        return not self.reset_values and bool(self.reuse_values)


@dataclass(frozen=True)
class DryRun:
    """What a deploy would store, or else helm's error."""

    release: Release | None = None
    error: str = ""


class Deployment:
    def __init__(
        self, module: Module, helm: Helm, options: ReleaseOptions, stored: Release | None, plugins: list[dict[str, str]]
    ) -> None:
        self.module = module
        self.helm = helm
        self.options = options
        self.stored = stored
        self.plugins = plugins
        self.chart = Chart(module, helm, options)
        self.post_renderer = expand(options.post_renderer or "")
        # `install --replace` refuses a name that is in use.
        self._uses_install = options.replace and not (stored and stored.status == "deployed")
        self._verb = ["install", "--replace"] if self._uses_install else ["upgrade", "-i"]

    def command(self) -> list[Word]:
        """Return the words of the real deploy, or fail if this helm cannot do what the task asks."""
        self._validate()
        flags = [*self._upgrade_value_flags, *self._apply_flags(), *self._render_flags(), *self._record_flags()]
        operands = [self.options.release_name, self.options.chart_ref]
        return [*self.options.source_flags, *self._verb, *operands_last(flags, *operands)]

    @functools.cached_property
    def dry_run(self) -> DryRun:
        if self._restates_values:
            return self._restated_dry_run
        return self.new_dry_run()

    def new_dry_run(self) -> DryRun:
        return self._run_dry(self._upgrade_value_flags)

    def rendered(self) -> str | None:
        """Return the manifest and hooks that would be deployed, without helm's checks if those fail."""
        if self.dry_run.release:
            return self.dry_run.release.rendered
        flags = [
            *self.options.source_flags,
            *self._render_flags(),
            *self.effective_value_flags,
            *switch("--is-upgrade", self.stored and self.stored.status != "uninstalled"),
            *switch("--skip-schema-validation", self.helm.is_at_least("3.16.0")),
        ]
        words = operands_last(flags, self.options.release_name, self.chart.reference)
        # With the server `lookup` works. But old helm cannot use it, and Helm 4 then refuses unknown kinds.
        call = self.helm.attempt("template", "--dry-run=server", *words)
        if call.rc:
            call = self.helm.attempt("template", *words)
        return None if call.rc else call.output

    @functools.cached_property
    def value_flags(self) -> list[str]:
        return values.value_flags(self.module, self.helm, self.options, "--values")

    @property
    def effective_value_flags(self) -> list[str]:
        """The values that the deploy will use, for a command that does not read those of the release."""
        options = self.options
        gives_none = not (options.values_files or options.release_values or options.set_values)
        # An upgrade that is given no values keeps the old ones.
        keeps_old_values = gives_none and not options.reset_values and not options.replace
        return self._restated_value_flags if self._reuses_stored_values or keeps_old_values else self.value_flags

    @property
    def post_renderer_flags(self) -> list[str]:
        arguments = [f"--post-renderer-args={argument}" for argument in self.options.post_renderer_args or ()]
        return [*joined("--post-renderer", self.post_renderer), *arguments]

    @functools.cached_property
    def task_values(self) -> Object | None:
        """The task's own values as helm merges them, or None if helm refuses them."""
        if not self.options.values_files and not self.options.set_values:
            merged: Object = parse_json(values.to_json(self.options.release_values or {}))
            return merged
        return self.merged_by_helm(self.value_flags)

    def merged_by_helm(self, value_flags: list[str]) -> Object | None:
        """Have helm read values for a chart without templates, which nothing in the real chart can make fail."""
        empty_chart = tempfile.mkdtemp(dir=self.module.tmpdir)
        Path(empty_chart, "Chart.yaml").write_text("apiVersion: v2\nname: empty\nversion: 1.0.0\n")
        words = ["install", "empty", empty_chart, "--dry-run", "--output=json", *value_flags]
        call = self.helm.attempt(*words, "--disable-openapi-validation")
        if call.rc and "unknown flag" in call.stderr:
            call = self.helm.attempt(*words)
        return None if call.rc else from_dry_run(self.helm.parsed(call, parse_json)).values

    @functools.cached_property
    def record(self) -> Record:
        content = self.chart.content if self.chart.is_local else None
        chart = chart_digest(content) if content else NONE
        if not self.post_renderer:
            return Record(chart, NONE)
        program = post_renderer_program(self.helm, self.post_renderer, self.plugins)
        inputs = self.options.post_renderer_inputs or []
        try:
            files = input_files(program, inputs)
            if any(os.path.isdir(path) for path in [program or "", *inputs]):
                # A post-renderer often saves helm's output beside its own files. What it writes is not an input.
                self.dry_run = self.new_dry_run()
                files &= input_files(program, inputs)
            return Record(chart, files_digest(files, self.options.post_renderer_args or ()))
        except OSError as error:
            raise CoreException(f"Could not read the post-renderer or its inputs: {error}") from error

    @functools.cached_property
    def _helm_would_drop_a_null(self) -> bool:
        """When helm reuses values, it drops the task's null for a key that the release's values already have."""
        if not (self.stored and self._reuses_stored_values):
            return False
        return any(values.has_path(self.stored.values, path) for path in values.null_paths(self.task_values or {}))

    @property
    def shipped_defaults(self) -> Object | None:
        """The chart's own default values, which a dry run with `--reuse-values` does not show."""
        restated = self._restated_dry_run.release
        return restated.defaults if restated else None

    @property
    def _reuses_stored_values(self) -> bool:
        return self.options.reuses_values and self.stored is not None and self.stored.status == "deployed"

    @property
    def _restates_values(self) -> bool:
        """Whether to pass the release's values in a file in place of having helm reuse them, so that nulls count."""
        if not self._helm_would_drop_a_null:
            return False
        if not (self.options.reuses_defaults and self.stored):
            return True
        shipped = self.shipped_defaults
        merged = deep_merge(self.stored.values, self.task_values or {})
        return shipped is not None and values.same_in_effect(self.stored.defaults, shipped, merged)

    @functools.cached_property
    def _restated_value_flags(self) -> list[str]:
        kept = values.not_overridden(self.stored.values if self.stored else {}, self.task_values or {})
        return [values.private_values_flag(self.module, kept), *self.value_flags]

    @functools.cached_property
    def _restated_dry_run(self) -> DryRun:
        return self._run_dry(["--reset-values", *self._restated_value_flags])

    @functools.cached_property
    def _upgrade_value_flags(self) -> list[str]:
        options = self.options
        if options.replace:
            # An install keeps no values. An upgrade keeps them if it is given none, so it has to be told not to.
            is_upgrade_with_values = not self._uses_install and self.stored and self.stored.values
            gives_none = not (options.release_values or options.set_values)
            return [*switch("--reset-values", is_upgrade_with_values and gives_none), *self.value_flags]
        if self._restates_values:
            return ["--reset-values", *self._restated_value_flags]
        return [
            *switch("--reset-values", options.reset_values),
            *switch("--reset-then-reuse-values", options.reset_then_reuse_values),
            *joined("--reuse-values", options.reuse_values),
            *self.value_flags,
        ]

    def _run_dry(self, value_flags: list[str]) -> DryRun:
        flags = [*self.options.source_flags, "--output=json", *self._render_flags(), *value_flags]
        words = operands_last(flags, self.options.release_name, self.chart.reference)
        call = self.helm.attempt(*self._verb, *_SERVER_DRY_RUN, *words)
        if call.rc and not self.helm.is_at_least("3.13.0"):
            call = self.helm.attempt(*self._verb, "--dry-run", *words)
        if call.rc:
            return DryRun(error=call.error)
        return DryRun(from_dry_run(self.helm.parsed(call, parse_json)))

    def _render_flags(self) -> list[str]:
        """Return the flags that a dry run needs as well."""
        return [
            *self.options.download_flags,
            *self.post_renderer_flags,
            *switch("--take-ownership", self.options.take_ownership),
            *switch("--skip-schema-validation", self.options.skip_schema_validation),
            *switch("--dependency-update", self.chart.fetch_dependencies),
        ]

    def _apply_flags(self) -> list[str]:
        options = self.options
        flags = [
            *switch("--wait", options.wait),
            *switch("--wait-for-jobs", options.wait_for_jobs),
            *spaced("--timeout", options.wait_timeout or options.timeout),
            *switch("--force-conflicts", options.force_conflicts),
            *switch("--cleanup-on-fail", options.cleanup_on_fail),
            *switch("--no-hooks", options.disable_hook),
            *switch("--create-namespace", options.create_namespace),
            *switch("--skip-crds", options.skip_crds),
            *joined("--history-max", options.history_max),
        ]
        # `install` takes only true or false here.
        if not (self._uses_install and options.server_side == "auto"):
            flags += joined("--server-side", options.server_side)
        if options.atomic:
            flags.append("--rollback-on-failure" if self.helm.is_at_least("4.0.0") else "--atomic")
        if options.force and not self._uses_install and self.stored and self.stored.status in ("deployed", "failed"):
            flags += ["--server-side=false", "--force-replace"] if self.helm.is_at_least("4.0.0") else ["--force"]
        return flags

    def _record_flags(self) -> list[str]:
        if not self.helm.is_at_least("3.13.0"):
            return []
        next_revision = self.stored.revision + 1 if self.stored else 1
        return [f"--labels={self.record.label(next_revision)}"]

    def _validate(self) -> None:
        options = self.options
        self.helm.require(_MINIMUM_VERSIONS_TO_DEPLOY, options)
        if options.cleanup_on_fail and options.replace:
            raise CoreException(
                "cleanup_on_fail is only supported by 'helm upgrade' and cannot be used with replace=true"
            )
        if options.force_conflicts and options.server_side == "false":
            raise CoreException(
                "force_conflicts requires server-side apply to be enabled and cannot be used with server_side=false"
            )
