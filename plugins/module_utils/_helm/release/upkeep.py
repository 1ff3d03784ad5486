"""What the `helm` module does for a release beyond running helm: recovery, CRDs and drift.

The API client is imported only when one of these has work to do, so that other tasks need only helm and PyYAML.
"""

from __future__ import annotations

import functools
import time
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from ..._objects.hidden_fields import hide_fields
from ..._objects.input.yaml_io import dump
from ..._objects.merging.ignore_fields import ignored_paths
from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from ..._runtime.masking.secret_objects import LAST_APPLIED
from ..._runtime.module import Module, Options, Result
from ..cli.binary import Helm
from ..cli.durations import as_duration, seconds_in, timestamp_of
from . import manifests
from .deployment import Deployment, ReleaseOptions
from .failed_wait import DEFAULT_TIMEOUT
from .stored import Release, read_release, uses_server_side_apply

if TYPE_CHECKING:
    from ..._cluster.client.api import Api
    from ..._cluster.client.change import Change
    from .drift import Drift

UPKEEP_OPTIONS: Options = {
    "drift": {"type": "str", "default": "ignore", "choices": ["ignore", "warn", "correct"]},
    "ignore_fields": {"type": "list", "elements": "str"},
    "recover_pending_after": {"type": "str"},
    "upgrade_crds": {"type": "bool", "default": False},
}

_MOST_OBJECTS_NAMED = 20


@dataclass(frozen=True)
class UpkeepOptions:
    drift: Literal["ignore", "warn", "correct"]
    ignore_fields: list[str] | None
    recover_pending_after: str | None
    upgrade_crds: bool


class Upkeep:
    """Takes the steps that the options ask for, and collects what they did for the task's result."""

    def __init__(self, module: Module, helm: Helm, release: ReleaseOptions, options: UpkeepOptions) -> None:
        if options.upgrade_crds and release.skip_crds:
            raise CoreException("upgrade_crds applies the chart's CRDs, so it cannot be used with skip_crds")
        self._module = module
        self._helm = helm
        self._release = release
        self._options = options
        self._ignored = ignored_paths(options.ignore_fields)
        limit = options.recover_pending_after
        self._pending_limit = None if limit is None else seconds_in(limit, "recover_pending_after")
        self.changed = False
        self.fields: Result = {}
        if options.drift in ("warn", "correct"):
            self.fields["drift"] = []
        if options.upgrade_crds:
            self.fields["crds"] = []
        # Each object before and after a write.
        self._sides: list[tuple[Object, Object]] = []

    @functools.cached_property
    def _api(self) -> Api:
        from ..cli.cluster import connect_as

        return connect_as(self._helm, self._module)

    @property
    def diff(self) -> manifests.Diff:
        return self._diff_of(self._sides, as_yaml=self._release.diff_format == "yaml")

    def adapted(self, options: ReleaseOptions, stored: Release | None) -> ReleaseOptions:
        """Return the options for helm, which has to leave the CRDs to this class and to overwrite drift."""
        if self._options.upgrade_crds:
            options = replace(options, skip_crds=True)
        if self._options.drift == "correct" and stored and self._upgrades_server_side(stored):
            options = replace(options, force_conflicts=True)
        return options

    def _upgrades_server_side(self, stored: Release) -> bool:
        options = self._release
        if options.force or options.server_side == "false":
            return False
        return options.server_side == "true" or uses_server_side_apply(self._helm, stored.name)

    def recovered(self, stored: Release | None) -> Release | None:
        """Mark a release as failed if it has been pending for too long, and return it as it is then."""
        if self._pending_limit is None or stored is None or not stored.status.startswith("pending"):
            return stored
        age = time.time() - timestamp_of(stored.updated)
        state = f"The release {stored.name} has been {stored.status} for {as_duration(age)}"
        if age <= self._pending_limit:
            raise CoreException(
                f"{state}, so another run may still be deploying it. It will be recovered once it has been pending for "
                f"longer than recover_pending_after, which is {self._options.recover_pending_after}."
            )
        from ..cli.cluster import environment_of
        from .storage import mark_failed

        driver = environment_of(self._helm).get("HELM_DRIVER", "secret")
        mark_failed(self._api, driver, stored, f"Marked as failed after {as_duration(age)} in {stored.status}")
        self.changed = True
        self.fields["recovered_revision"] = stored.revision
        verb = "would be" if self._module.check_mode else "was"
        self._module.warn(f"{state}, so its revision {stored.revision} {verb} marked as failed.")
        return read_release(self._helm, stored.name)

    def upgrade_crds(self, deployment: Deployment) -> None:
        if not self._options.upgrade_crds:
            return
        from . import crds
        from .writes import content_of

        outdated = crds.outdated(self._api, deployment, self._ignored)
        for target, trial in outdated:
            if not self._module.check_mode:
                crds.apply(self._api, target, trial.before)
            self.changed = True
            self.fields["crds"].append(target.ref.name)
            self._sides.append((content_of(trial.before), content_of(trial.after) if trial.before else target.document))
        if not self._module.check_mode:
            for target, _trial in outdated:
                crds.await_established(self._api, target.ref)

    def handle_drift(self, release: Release | None) -> None:
        """Report or correct the drift of a release that is not being upgraded, or has just been."""
        if self._options.drift == "correct":
            self._correct(release)
        else:
            self.note_drift(release)

    def note_drift(self, release: Release | None) -> None:
        """Only report. Correcting ahead of an upgrade would roll pods back to the old revision for a moment."""
        if "drift" not in self.fields or release is None or release.status != "deployed":
            return
        from .drift import ReleaseObjects

        findings = ReleaseObjects(self._api, release, self._ignored).compare()
        for drift in findings.drifts:
            self._record(drift)
        if self._options.drift == "warn":
            for problem in findings.problems:
                self._module.warn(problem)
            if findings.drifts:
                self._warn_of(release, findings.drifts)

    def after_upgrade(self, release: Release | None) -> None:
        """Helm 3 patches a custom object only where the chart changed, so an upgrade can leave drift behind."""
        if self._options.drift == "correct":
            # The upgrade counts as a change even if the correction fails.
            self.changed = True
            self._correct(release)

    def _correct(self, release: Release | None) -> None:
        if release is None or release.status != "deployed":
            return
        from .drift import ReleaseObjects

        objects = ReleaseObjects(self._api, release, self._ignored)
        findings = objects.compare()
        if findings.drifts and not self._module.check_mode:
            self._refuse_if_superseded(release)
        changes = []
        for drift in findings.drifts:
            self._record(drift)
            try:
                if not self._module.check_mode:
                    changes.append(objects.restore(drift))
                self.changed = True
            except CoreException as error:
                findings.problems.append(str(error))
        if findings.problems:
            problems = "; ".join(findings.problems[:_MOST_OBJECTS_NAMED])
            raise CoreException(f"Could not correct the drift of the release {release.name}: {problems}")
        if self._release.wait or self._release.atomic:
            self._wait_for(changes)

    def _refuse_if_superseded(self, release: Release) -> None:
        """The objects of an upgrade that began meanwhile look like drift."""
        newest = read_release(self._helm, release.name)
        if newest is None or (newest.revision, newest.status) != (release.revision, release.status):
            raise CoreException(f"Another run changed the release {release.name}, so its drift was not corrected.")

    def _wait_for(self, changes: list[Change]) -> None:
        from ..._cluster.waiting.wait import Wait

        options = self._release
        deadline = time.monotonic() + seconds_in(options.wait_timeout or options.timeout or DEFAULT_TIMEOUT, "timeout")
        for change in changes:
            if change.ref.resource.kind == "Job" and not options.wait_for_jobs:
                continue
            wait = Wait(max(deadline - time.monotonic(), 0), progress=self._module.progress)
            timed_out = f"{change.ref} was restored, but did not become ready in time"
            wait.until_ready(self._api, change.ref, timed_out, written=change.after)

    def _record(self, drift: Drift) -> None:
        def identity(entry: Object) -> list[object]:
            return [entry[key] for key in ("api_version", "kind", "namespace", "name")]

        if identity(drift.entry) not in map(identity, self.fields["drift"]):
            self.fields["drift"].append(drift.entry)
            self._sides.append((drift.live, drift.restored))

    def _warn_of(self, release: Release, drifts: list[Drift]) -> None:
        objects = "; ".join(map(str, drifts[:_MOST_OBJECTS_NAMED]))
        if len(drifts) > _MOST_OBJECTS_NAMED:
            objects += f"; and {len(drifts) - _MOST_OBJECTS_NAMED} more"
        warning = f"The release {release.name} has drifted: {objects}. Set 'drift: correct' to restore it."
        if self._module._diff:
            # Ansible prints the diff of a task only if the task is changed.
            warning += "\n" + self._diff_of([(drift.live, drift.restored) for drift in drifts], as_yaml=False).text
        self._module.warn(warning)

    def _diff_of(self, sides: list[tuple[Object, Object]], as_yaml: bool) -> manifests.Diff:
        before, after = (_as_manifest([pair[side] for pair in sides]) for side in (0, 1))
        return manifests.Diff.between(before, after, self._release.release_namespace, as_yaml=as_yaml)


def _as_manifest(objects: list[Object]) -> str:
    hidden = [f"metadata.annotations[{LAST_APPLIED}]"]
    return "".join(f"---\n{dump(hide_fields(each, hidden))}" for each in objects if each)
