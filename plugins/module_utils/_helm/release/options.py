"""The options of one release, as one value."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Literal

from ..._cluster.waiting.wait import WAIT_LOG_OPTION, checked_log_lines
from ..._objects.fieldpath import FieldPath
from ..._objects.merging.ignore_fields import ignored_paths
from ..._runtime.errors import CoreException
from ..._runtime.module import Options, Params
from ..chart.dependencies import Verb
from ..chart.source import Source
from ..chart.values import Values
from ..cli.command import PlainOptions, expand, refuse_empty
from ..cli.durations import seconds_in
from .patches import Patch

DEFAULT_TIMEOUT = "5m"
# Those that a deploy and a rollback share.
RELEASE_OPTIONS: Options = {
    **WAIT_LOG_OPTION,
    "release_name": {"type": "str", "required": True, "aliases": ["name"]},
    "release_namespace": {"type": "str", "required": True, "aliases": ["namespace"]},
    "wait": {"type": "bool", "default": False},
    "wait_for_jobs": {"type": "bool", "default": False},
    "timeout": {"type": "str"},
    "disable_hook": {"type": "bool", "default": False},
    "cleanup_on_fail": {"type": "bool", "default": False},
    "force_conflicts": {"type": "bool", "default": False},
    "history_max": {"type": "int"},
}


@dataclass(frozen=True)
class PostRenderer:
    program: str
    arguments: tuple[str, ...]
    # None if the task does not say what the program reads.
    inputs: tuple[str, ...] | None

    @classmethod
    def of(cls, params: Params) -> PostRenderer | None:
        program, arguments, inputs = (params[f"post_renderer{suffix}"] for suffix in ("", "_args", "_inputs"))
        if inputs and not program:
            raise CoreException("post_renderer_inputs lists what a post-renderer reads, but post_renderer is not set")
        if arguments and not program:
            raise CoreException("post_renderer_args are the arguments of a post-renderer, but post_renderer is not set")
        for argument in arguments or ():
            refuse_empty("An item of post_renderer_args", argument)
        for path in inputs or ():
            refuse_empty("An item of post_renderer_inputs", path)
            if not os.path.exists(path):
                raise CoreException(f"post_renderer_inputs: No such file or directory: {path}")
        if not program:
            return None
        return cls(expand(program), tuple(arguments or ()), None if inputs is None else tuple(inputs))

    @property
    def flags(self) -> list[str]:
        return [f"--post-renderer={self.program}", *(f"--post-renderer-args={word}" for word in self.arguments)]


@dataclass(frozen=True)
class ReleaseOptions(PlainOptions):
    """Those that another option overrules are switched off, and `ignored` says so."""

    release_name: str
    release_namespace: str
    source: Source
    update_repo_cache: bool
    dependencies: Verb | None
    values: Values
    reset_values: bool
    reuse_values: bool | None
    reset_then_reuse_values: bool
    skip_schema_validation: bool
    post_renderer: PostRenderer | None
    patches: tuple[Patch, ...]
    upgrade: Literal["auto", "always", "never"]
    create_namespace: bool
    skip_crds: bool
    upgrade_crds: bool
    disable_hook: bool
    take_ownership: bool
    force: bool
    server_side: str | None
    force_conflicts: bool
    replace: bool
    history_max: int | None
    wait: bool
    wait_for_jobs: bool
    wait_log_lines: int
    timeout: str | None
    atomic: bool
    test: bool
    cleanup_on_fail: bool
    drift: Literal["ignore", "warn", "correct"]
    ignore_fields: tuple[FieldPath, ...]
    recover_pending_after: str | None
    diff_format: str | None
    ignored: tuple[str, ...]

    @classmethod
    def of(cls, params: Params) -> ReleaseOptions:
        refuse_empty("chart_ref", params["chart_ref"])
        if params["force"] and params["upgrade"] == "never":
            raise CoreException("force always upgrades, so it cannot be used with upgrade=never")
        if params["upgrade_crds"] and params["skip_crds"]:
            raise CoreException("upgrade_crds applies the chart's CRDs, so it cannot be used with skip_crds")
        if params["dependency_update"] and params["dependency_build"]:
            raise CoreException("dependency_build keeps to Chart.lock, so it cannot be used with dependency_update")
        if params["patches"] and params["post_renderer"]:
            raise CoreException("Helm runs only one post-renderer, so patches cannot be used with post_renderer")
        if params["recover_pending_after"] is not None:
            seconds_in(params["recover_pending_after"], "recover_pending_after")
        reuse = {name: params[name] for name in ("replace", "reset_values", "reuse_values", "reset_then_reuse_values")}
        # Tests against pods that are still starting would fail.
        waits = params["wait"] or params["test"]
        decided = {
            "source": Source.of(params),
            "dependencies": next((verb for verb in ("update", "build") if params[f"dependency_{verb}"]), None),
            "values": Values.of(params),
            "post_renderer": PostRenderer.of(params),
            "patches": tuple(map(Patch.of, params["patches"] or ())),
            "wait": waits,
            "ignore_fields": ignored_paths(params["ignore_fields"]),
            "ignored": tuple(_ignored_reuse_options(**reuse)),
            "wait_log_lines": checked_log_lines(params["wait_log_lines"]),
            "wait_for_jobs": params["wait_for_jobs"] and waits,
        }
        if waits and params["wait_timeout"]:
            decided["timeout"] = params["wait_timeout"]
        if params["replace"]:
            decided.update(reuse_values=None, reset_then_reuse_values=False)
        return super().of({**params, **decided})

    @property
    def reuses_values(self) -> bool:
        """Whether an upgrade lays the task's values over those of the release."""
        return not self.reset_values and bool(self.reuse_values or self.reset_then_reuse_values)

    @property
    def reset_overrules_reuse(self) -> bool:
        return self.reset_values and bool(self.reuse_values or self.reset_then_reuse_values)

    @property
    def reuses_defaults(self) -> bool:
        """Whether an upgrade also keeps the default values of the chart that the release has now."""
        return not self.reset_values and bool(self.reuse_values)

    @property
    def waits(self) -> bool:
        return self.wait or self.atomic


def _ignored_reuse_options(
    replace: bool, reset_values: bool, reuse_values: bool | None, reset_then_reuse_values: bool
) -> list[str]:
    """Return a warning for each way of reusing values that another option overrules."""
    if replace:
        cause = "replace=true deploys through 'helm install', which does not accept the flag."
        ignores_reuse_values = reuse_values is not None
    elif reset_values:
        cause = "reset_values is true. Set reset_values=false to make it take effect."
        ignores_reuse_values = bool(reuse_values)
    elif reuse_values:
        cause = "reuse_values is true. Set reuse_values=false to make it take effect."
        ignores_reuse_values = False
    else:
        return []
    warnings = []
    if ignores_reuse_values:
        warnings.append(f"reuse_values is ignored because {cause}")
    if reset_then_reuse_values:
        warnings.append(f"reset_then_reuse_values is ignored because {cause}")
    return warnings
