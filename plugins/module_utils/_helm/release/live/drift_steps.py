"""What a task does about drift: report it, or correct it."""

from __future__ import annotations

from ...._cluster.client.api import Api
from ...._runtime.data import Object
from ...._runtime.errors import CoreException
from ...cli.binary import Helm
from ..changes import listed
from ..plan import diff_fields
from ..report import Report
from ..stored import Release, read_release
from .drift import Drift, ReleaseObjects


def report_drift(api: Api, report: Report, release: Release) -> None:
    findings = ReleaseObjects(api, release, report.options).compare()
    for drift in findings.drifts:
        _note(report, drift)
    if report.options.drift != "warn":
        return
    if findings.problems:
        problems = listed(findings.problems, "; ")
        raise CoreException(f"Could not check the release {release.name} for drift: {problems}")
    if findings.drifts:
        objects = listed(findings.drifts, "; ")
        warning = f"The release {release.name} has drifted: {objects}. Set 'drift: correct' to restore it."
        sides = [(drift.live, drift.restored) for drift in findings.drifts]
        # Ansible prints the diff of a task only if the task is changed.
        if report.module._diff and (shown := diff_fields(sides, release.namespace, None, report.conceal)):
            warning += "\n" + shown["diff"]["prepared"]
        report.warn(warning)


def correct_drift(api: Api, helm: Helm, report: Report, release: Release) -> None:
    objects = ReleaseObjects(api, release, report.options)
    findings = objects.compare()
    if findings.drifts and not report.module.check_mode:
        # The objects of an upgrade that began meanwhile look like drift.
        newest = read_release(helm, release.name)
        if newest is None or (newest.revision, newest.status) != (release.revision, release.status):
            raise CoreException(f"Another run changed the release {release.name}, so its drift was not corrected.")
    restored = []
    for drift in findings.drifts:
        _note(report, drift)
        try:
            restored.append(objects.restore(drift))
            report.reasons.append("Objects of the release have drifted.")
        except CoreException as error:
            findings.problems.append(str(error))
    if findings.problems:
        problems = listed(findings.problems, "; ")
        raise CoreException(f"Could not correct the drift of the release {release.name}: {problems}")
    if report.options.waits:
        objects.wait_for(filter(None, restored))


def _note(report: Report, drift: Drift) -> None:
    def identity(entry: Object) -> list[object]:
        return [entry[key] for key in ("api_version", "kind", "namespace", "name")]

    if identity(drift.entry) not in map(identity, report.fields["drift"]):
        report.fields["drift"].append(drift.entry)
        report.writes.append((drift.live, drift.restored))
