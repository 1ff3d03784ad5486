"""The commands that deploy a release, and their dry runs."""

from __future__ import annotations

import functools
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from ..._runtime.data import Object, deep_merge, dig, same
from ..._runtime.errors import CoreException
from ..._runtime.module import Module
from ..chart import values
from ..chart.located import Chart
from ..cli.binary import Helm, parse_json
from ..cli.command import MaskedArgument, Word, joined, operands_last, shown, spaced, switch
from . import secrets
from .options import ReleaseOptions
from .patcher import Patcher
from .record import NONE, Record, chart_digest, patches_digest, post_renderer_digest, short
from .stored import Content, Release, from_dry_run


@dataclass(frozen=True)
class DryRun:
    """What a deploy would store, or else helm's error."""

    release: Content | None = None
    error: str = ""
    # Why the task's patches do not fit the chart, if that is the cause.
    refusal: str = ""


@dataclass(frozen=True)
class Deployment:
    module: Module
    helm: Helm
    options: ReleaseOptions
    chart: Chart
    patcher: Patcher | None
    # The newest revision.
    stored: Release | None
    # The revision whose objects and values an upgrade starts from.
    base: Release | None
    # Whether it runs `helm install --replace`, which has the hooks of an install and deletes no object.
    installs: bool

    def command(self) -> list[Word]:
        """Return the words of the real deploy, or fail if this helm cannot do what the task asks."""
        self._validate()
        flags = [*self._deploy_value_flags, *self._apply_flags(), *self._render_flags(), *self._record_flags()]
        *words, path = operands_last(flags, self.options.release_name, self.chart.path)
        # Helm gets the downloaded archive, and the result shows where that came from.
        location = [MaskedArgument(None, shown([flag])) for flag in self.chart.source.location_flags]
        return [*location, *self._verb, *words, MaskedArgument(str(path), shown([self.chart.source.reference]))]

    @functools.cached_property
    def dry_run(self) -> DryRun:
        return self._restated_dry_run if self._restates_values else self.new_dry_run()

    def new_dry_run(self, helm: Helm | None = None, with_lookup: bool = True) -> DryRun:
        return self._run_dry(self._deploy_value_flags, helm or self.helm, with_lookup)

    def template(self, with_server: bool, as_upgrade: bool, helm: Helm | None = None) -> str | None:
        """Render revision 1 with `helm template`, which skips the checks of a dry run. Return None if that fails."""
        flags = [
            *self._render_flags(),
            *self.effective_value_flags,
            *switch("--dry-run=server" if self.helm.supports("--dry-run=server") else "--validate", with_server),
            *switch("--is-upgrade", as_upgrade),
            *switch("--skip-schema-validation", self.helm.supports("skip_schema_validation")),
        ]
        words = operands_last(flags, self.options.release_name, self.chart.path)
        call = (helm or self.helm).attempt("template", *words)
        return None if call.rc else call.output

    @functools.cached_property
    def rendered(self) -> str | None:
        """The manifest and hooks that would be deployed, as well as they can be told."""
        return self.dry_run.release.rendered if self.dry_run.release else self._best_template(self.helm)

    def rendered_again(self, helm: Helm) -> str | None:
        if not self.dry_run.release:
            return self._best_template(helm)
        again = self.new_dry_run(helm).release
        return again.rendered if again else None

    def rendered_with(self, sensitive: Object) -> str | None:
        """Render with these values laid over the task's sensitive ones."""
        given = self.options.values
        if sensitive == given.sensitive:
            return self.rendered
        other = replace(given, sensitive=deep_merge(given.sensitive, sensitive))
        return replace(self, options=replace(self.options, values=other)).rendered

    def _best_template(self, helm: Helm) -> str | None:
        # With the server, `lookup` works but unknown kinds are refused. And a chart may refuse to render an upgrade.
        for as_upgrade in (True, False) if self.base and not self.installs else (False,):
            for with_server in (True, False):
                if (rendered := self.template(with_server, as_upgrade, helm)) is not None:
                    return rendered
        return None

    @functools.cached_property
    def record(self) -> Record:
        return Record(
            chart=short(chart_digest(self.chart.content)) if self.chart.content else NONE,
            post_renderer=self.post_renderer_digest,
            archive=short(self.chart.archive_digest),
            has_old_defaults=self.options.reuses_defaults and self.base is not None and not self.installs,
        )

    @functools.cached_property
    def post_renderer_digest(self) -> str:
        if self.options.post_renderer:
            return short(post_renderer_digest(self.helm, self.options.post_renderer, self.new_dry_run))
        return short(patches_digest(self.options.patches)) if self.options.patches else NONE

    @functools.cached_property
    def task_values(self) -> Object | None:
        """The task's own values as helm merges them, or None if helm refuses them."""
        given = self.options.values
        if not given.files and not given.set_flags:
            return _as_helm_reads(deep_merge(given.given, given.sensitive))
        return self.merged_by_helm(self._value_flags)

    def merged_by_helm(self, value_flags: list[str]) -> Object | None:
        """Have helm read values for a chart without templates, which nothing in the real chart can make fail."""
        empty_chart = tempfile.mkdtemp(dir=self.module.tmpdir)
        Path(empty_chart, "Chart.yaml").write_text("apiVersion: v2\nname: empty\nversion: 1.0.0\n")
        words = ["install", "empty", empty_chart, "--dry-run", "--output=json", *value_flags]
        call = self.helm.attempt(*words, "--disable-openapi-validation")
        if call.rc and not self.helm.supports("--disable-openapi-validation"):
            call = self.helm.attempt(*words)
        return None if call.rc else from_dry_run(self.helm.parsed(call)).values

    @functools.cached_property
    def _value_flags(self) -> list[str]:
        flags = self.options.values.flags(self.module, self.helm, "--values")
        # To helm, `--set` overrides every file. `--set-file` overrides that in turn, but only for a string.
        for path, value in self._overridden_sensitive_values(flags).items():
            if isinstance(value, str):
                flags += values.set_file_flags(self.module, path, value)
        if remaining := self._overridden_sensitive_values(flags):
            keys = ", ".join(map(".".join, remaining))
            raise CoreException(
                f"Helm cannot lay sensitive_values over set_values for {keys}. Remove it from set_values."
            )
        return flags

    def _overridden_sensitive_values(self, flags: list[str]) -> dict[values.KeyPath, object]:
        given = self.options.values
        merged = self.merged_by_helm(flags) if given.sensitive and given.set_flags else None
        if merged is None:
            return {}
        sensitive = values.leaves(_as_helm_reads(given.sensitive))
        return {path: value for path, value in sensitive if value != {} and not same(dig(merged, *path), value)}

    @property
    def effective_value_flags(self) -> list[str]:
        """The values that the deploy will use, for a command that does not read those of the release."""
        options = self.options
        # An upgrade that is given no values keeps the old ones.
        keeps_old_values = not (options.values or options.reset_values or options.replace)
        if self.base and (options.reuses_values or keeps_old_values):
            return self._restated_value_flags
        return self._value_flags

    @property
    def shipped_defaults(self) -> Object | None:
        """The chart's own default values, which a dry run with `--reuse-values` does not show."""
        restated = self._restated_dry_run.release
        return restated.defaults if restated else None

    @property
    def leaves_a_null(self) -> bool:
        """Whether one of the task's nulls will only remove an earlier value, and needs a second upgrade to apply."""
        return self._helm_would_drop_a_null and not self._restates_values

    @functools.cached_property
    def _helm_would_drop_a_null(self) -> bool:
        """When helm reuses values, it drops the task's null for a key that the release's values already have."""
        if not (self.base and self.options.reuses_values) or self.installs:
            return False
        return any(values.has_path(self.base.values, path) for path in values.null_paths(self.task_values or {}))

    @property
    def _restates_values(self) -> bool:
        """Whether to pass the release's values in a file in place of having helm reuse them, so that nulls count."""
        if not self._helm_would_drop_a_null:
            return False
        if not (self.options.reuses_defaults and self.base):
            return True
        shipped = self.shipped_defaults
        merged = deep_merge(self.base.values, self.task_values or {})
        return shipped is not None and values.same_in_effect(self.base.defaults, shipped, merged)

    @functools.cached_property
    def _restated_value_flags(self) -> list[str]:
        kept = values.not_overridden(self.base.values if self.base else {}, self.task_values or {})
        return [values.private_values_flag(self.module, kept), *self._value_flags]

    @functools.cached_property
    def _restated_dry_run(self) -> DryRun:
        return self._run_dry(["--reset-values", *self._restated_value_flags], self.helm)

    @functools.cached_property
    def _deploy_value_flags(self) -> list[str]:
        options = self.options
        if self.installs:
            return self.effective_value_flags
        if options.replace:
            # An upgrade that is given no values keeps the old ones, which an install would not.
            return [*switch("--reset-values", not options.values), *self._value_flags]
        if self._restates_values:
            return ["--reset-values", *self._restated_value_flags]
        return [
            *switch("--reset-values", options.reset_values),
            *switch("--reset-then-reuse-values", options.reset_then_reuse_values),
            *joined("--reuse-values", options.reuse_values),
            *self._value_flags,
        ]

    @property
    def _verb(self) -> list[str]:
        return ["install", "--replace"] if self.installs else ["upgrade", "-i"]

    def _run_dry(self, value_flags: list[str], helm: Helm, with_lookup: bool = True) -> DryRun:
        flags = ["--output=json", *self._render_flags(), *value_flags]
        words = operands_last(flags, self.options.release_name, self.chart.path)
        # Fetching the server's schemas would take over half of the time, and the real deploy checks them anyway.
        mode = ["--dry-run=server" if with_lookup else "--dry-run=client", "--disable-openapi-validation"]
        call = helm.attempt(*self._verb, *mode, *words)
        if call.rc and not self.helm.supports("--dry-run=server"):
            call = helm.attempt(*self._verb, "--dry-run", *words)
        if call.rc:
            refusal = self.patcher.refusal if self.patcher else ""
            return DryRun(error=refusal or call.error, refusal=refusal)
        return DryRun(from_dry_run(self.helm.parsed(call)))

    def _render_flags(self) -> list[str]:
        """Return the flags that a dry run needs as well."""
        options = self.options
        return [
            *self.chart.source.download_flags,
            *(options.post_renderer.flags if options.post_renderer else ()),
            *(self.patcher.flags if self.patcher else ()),
            *switch("--take-ownership", options.take_ownership),
            *switch("--skip-schema-validation", options.skip_schema_validation),
            *switch("--dependency-update", self.chart.fetches_dependencies),
        ]

    @property
    def is_atomic(self) -> bool:
        """An atomic install that fails is uninstalled, which would delete the objects that it has adopted."""
        return self.options.atomic and not (self.installs and self.base and not self.options.replace)

    def _apply_flags(self) -> list[str]:
        options = self.options
        flags = [
            *switch("--wait", options.wait or (options.atomic and not self.is_atomic)),
            *switch("--wait-for-jobs", options.wait_for_jobs),
            *spaced("--timeout", options.timeout),
            *switch("--force-conflicts", options.force_conflicts),
            *switch("--no-hooks", options.disable_hook),
            *switch("--create-namespace", options.create_namespace),
            *switch("--skip-crds", options.skip_crds or options.upgrade_crds),
        ]
        if self.is_atomic:
            flags.append("--rollback-on-failure" if self.helm.supports("--rollback-on-failure") else "--atomic")
        # `install` takes only true or false here.
        if not (self.installs and options.server_side == "auto"):
            flags += joined("--server-side", options.server_side)
        if self.installs:
            return flags
        flags += [*switch("--cleanup-on-fail", options.cleanup_on_fail), *joined("--history-max", options.history_max)]
        if options.force and self.base:
            flags += (
                ["--server-side=false", "--force-replace"] if self.helm.supports("--force-replace") else ["--force"]
            )
        return flags

    def _record_flags(self) -> list[str]:
        label = self.record.label(self.stored.revision + 1 if self.stored else 1)
        if self.helm.supports("--labels"):
            given = self.options.values
            marks = secrets.labels(given.sensitive, given.given, None if self.installs else self.stored)
            return [f"--labels={','.join([label, *marks])}"]
        action = "Upgrade" if self.base and not self.installs else "Install"
        return switch(f"--description={action} complete ({label})", self.helm.supports("--description"))

    def _validate(self) -> None:
        options = self.options
        self.helm.require(
            reset_then_reuse_values=options.reset_then_reuse_values,
            wait_for_jobs=options.wait_for_jobs,
            server_side=options.server_side,
            force_conflicts=options.force_conflicts,
        )
        if options.cleanup_on_fail and options.replace:
            raise CoreException(
                "cleanup_on_fail is only supported by 'helm upgrade' and cannot be used with replace=true"
            )
        if options.force_conflicts and options.server_side == "false":
            raise CoreException(
                "force_conflicts requires server-side apply to be enabled and cannot be used with server_side=false"
            )
        fetches_on_upgrade = self.chart.fetches_dependencies and not self.installs
        if fetches_on_upgrade and not self.helm.supports("upgrade --dependency-update"):
            raise CoreException(
                "'--dependency-update' hasn't been supported yet with 'helm upgrade'. "
                "Please use 'helm install' instead by adding 'replace' option"
            )
        if self.chart.source.is_local and self.chart.content:
            values.refuse_vaulted_values(self.chart.content.files.get("values.yaml", b""), "The chart's values.yaml")


def _as_helm_reads(given: Object) -> Object:
    read: Object = parse_json(values.to_json(given))
    return read
