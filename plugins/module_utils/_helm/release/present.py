"""Brings one release to the state that its options describe."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from dataclasses import replace

from ..._cluster.client.api import Api
from ..._objects.plan.edit import Sides
from ..._runtime.errors import CoreException
from ..._runtime.module import Module, Result
from ..chart.dependencies import with_dependencies
from ..chart.located import Chart
from ..cli.binary import Call
from ..cli.command import operands_first, spaced
from ..cli.connection import ConnectedHelm
from ..cli.repositories import update_cache
from . import secrets
from .changes import listed, reason_to_upgrade, refuse_to_lose_values
from .deployment import Deployment
from .live import crds, drift, recovery
from .live.failed_wait import FailureWatcher
from .manifests import differences
from .options import DEFAULT_TIMEOUT, ReleaseOptions
from .patcher import Patcher, patching
from .plan import planned_writes
from .report import Report
from .stored import History, Release, has_changed, read_history, read_release, uses_server_side_apply


def deploy(module: Module, helm: ConnectedHelm, options: ReleaseOptions) -> Result:
    helm.require(
        plain_http=options.source.plain_http,
        take_ownership=options.take_ownership,
        skip_schema_validation=options.skip_schema_validation,
        post_renderer_args=options.post_renderer and options.post_renderer.arguments,
        patches=options.patches,
    )
    if options.update_repo_cache:
        update_cache(module, helm, options.source.repository)
    report, stored = Report(module, options), read_release(helm, options.release_name)
    report.hide_values_of(stored)
    try:
        with patching(helm, options.patches, options.release_namespace) as patcher:
            return _Task(helm, report, stored).run(patcher)
    except CoreException as error:
        module.result_secrets |= secrets.secret_values(stored.rendered if stored else "")
        report.complete(error)
        raise


class _Task:
    """Takes the steps in their order."""

    def __init__(self, helm: ConnectedHelm, report: Report, stored: Release | None) -> None:
        self._module = report.module
        self._options = report.options
        self._helm = helm
        self._report = report
        self._stored = stored

    def run(self, patcher: Patcher | None) -> Result:
        options, stored = self._options, self._stored
        if options.upgrade == "never" and stored and self._is_installed(stored):
            if stored.status != "deployed":
                self._report.warn(f"The release {stored.name} stays {stored.status}, because upgrade is 'never'.")
            return self._without_deploy()
        for warning in options.ignored:
            self._report.warn(warning)
        self._helm.require(insecure_skip_tls_verify=options.source.is_insecure)
        chart = Chart(self._module, self._helm, options.source)
        if options.dependencies:
            chart = with_dependencies(chart, options.dependencies)
        self._recover()
        deployment = self._deployment(chart, patcher)
        refuse_to_lose_values(deployment)
        if options.upgrade_crds:
            self._upgrade_crds(deployment)
        reason = self._reason_to_deploy(deployment)
        if self._module._diff and (reason or options.drift != "ignore"):
            self._report.hide_derived_texts(deployment)
        return self._deploy(deployment, reason) if reason else self._without_deploy()

    @functools.cached_property
    def _api(self) -> Api:
        return replace(self._helm.api(self._module), warn=self._report.warn)

    @functools.cached_property
    def _history(self) -> History:
        return History(read_history(self._helm, self._options.release_name))

    @property
    def _deployed(self) -> Release | None:
        return self._stored if self._stored and self._stored.status == "deployed" else None

    def _is_installed(self, stored: Release) -> bool:
        if stored.status in ("deployed", "uninstalled", "uninstalling"):
            return stored.status == "deployed"
        return not self._history.is_unfinished_install

    def _recover(self) -> None:
        stored, limit = self._stored, self._options.recover_pending_after
        if limit is None or stored is None or not stored.status.startswith("pending"):
            return
        recovery.recover(self._api, os.environ.get("HELM_DRIVER") or "secret", stored, limit)
        self._report.reasons.append(f"The release was stuck in {stored.status}.")
        self._report.fields["recovered_revision"] = stored.revision
        self._stored = replace(stored, status="failed")

    def _deployment(self, chart: Chart, patcher: Patcher | None) -> Deployment:
        options, stored = self._options, self._stored
        base = stored if stored and stored.status != "uninstalled" else None
        if base and base.status != "deployed" and (revision := self._history.last_deployed):
            base = read_release(self._helm, base.name, revision)
            self._report.hide_values_of(base)
        if options.drift == "correct" and base and self._upgrades_server_side(base):
            options = replace(options, force_conflicts=True)
        # `install --replace` refuses a name that is in use.
        installs = options.replace and not self._deployed
        helm = patcher.helm if patcher else self._helm
        deployment = Deployment(self._module, helm, options, chart, patcher, stored, base, installs)
        if not (stored and stored.status == "failed" and self._history.is_unfinished_install):
            return deployment
        install = replace(deployment, installs=True)
        if "recovered_revision" in self._report.fields:
            return install
        # Without hooks to run, an upgrade does better: it also deletes what the failed install should not have made.
        needs_hooks = not options.disable_hook and recovery.has_install_hooks(install.rendered or stored.rendered)
        return install if needs_hooks else deployment

    def _upgrades_server_side(self, base: Release) -> bool:
        if self._options.force or self._options.server_side == "false":
            return False
        return self._options.server_side == "true" or uses_server_side_apply(self._helm, base.name)

    def _reason_to_deploy(self, deployment: Deployment) -> str | None:
        stored = self._stored
        if stored is None or stored.status == "uninstalled":
            return "The release is not installed."
        if stored.status != "deployed":
            return f"The release's newest revision is {stored.status}."
        if self._options.force or self._options.upgrade == "always":
            return "force is true." if self._options.force else "upgrade is 'always'."
        return reason_to_upgrade(deployment, stored)

    def _upgrade_crds(self, deployment: Deployment) -> None:
        outdated = crds.outdated(self._api, deployment)
        for crd in outdated:
            if not self._module.check_mode:
                crd.apply(self._api)
            self._report.reasons.append("The chart's CRDs differ from those in the cluster.")
            self._report.fields["crds"].append(crd.target.ref.name)
            self._report.writes.append(crd.sides)
        for crd in () if self._module.check_mode else outdated:
            crds.await_established(self._api, crd.target.ref)

    def _without_deploy(self) -> Result:
        if self._deployed:
            if self._options.drift == "warn":
                drift.report_drift(self._api, self._report, self._deployed)
            self._finish(self._deployed, corrects_drift=self._options.drift == "correct")
        return self._report.result(self._helm.planned(*self._options.source.location_flags), self._stored)

    def _deploy(self, deployment: Deployment, reason: str) -> Result:
        stored = self._stored
        words = deployment.command()
        if deployment.patcher and deployment.dry_run.refusal:
            raise CoreException(deployment.dry_run.refusal)
        if self._module.check_mode and deployment.dry_run.error:
            # A chart that does not exist fails the task. Any other error may be mended by the tasks before this one.
            deployment.chart.show()
            # Check mode has left a recovered release pending, which helm refuses.
            if "recovered_revision" not in self._report.fields:
                error = secrets.Concealer(secrets.secret_values(deployment.rendered or ""))(deployment.dry_run.error)
                self._report.warn(f"Helm's dry run of the release {self._options.release_name} failed: {error}")
        # Correcting drift ahead of an upgrade would roll pods back to the old revision for a moment.
        if self._deployed and self._options.drift != "ignore":
            drift.report_drift(self._api, self._report, self._deployed)
        if self._module._diff:
            self._report.writes += self._plan(deployment)
        if self._module.check_mode:
            self._report.reasons.append(reason)
            return self._report.result(self._helm.planned(*words), self._deployed)

        if deployment.installs and deployment.base and not self._options.replace:
            self._prepare_second_install(deployment, deployment.base)
        call, release = self._run(deployment)
        self._report.reasons.append(reason)
        if deployment.leaves_a_null and release:
            second = replace(deployment, stored=release, base=release)
            if reason_to_upgrade(second, release):
                call, release = self._run(second)
        if release:
            # Helm 3 patches a custom object only where the chart changed, so an upgrade can leave drift behind.
            self._finish(release, corrects_drift=stored is not None and self._options.drift == "correct")
        return self._report.result(call, release)

    def _finish(self, release: Release, corrects_drift: bool) -> None:
        if corrects_drift:
            drift.correct_drift(self._api, self._helm, self._report, release)
        if self._options.test:
            self._run_tests(release)

    def _run(self, deployment: Deployment) -> tuple[Call, Release | None]:
        undone_after = (self._options.timeout or DEFAULT_TIMEOUT) if deployment.is_atomic else None
        try:
            with self._watcher(hooks_only=not self._options.waits).explaining(undone_after):
                call = deployment.helm.run(*deployment.command())
        except CoreException:
            # Helm's error may quote a Secret that no stored revision has.
            self._module.result_secrets |= secrets.secret_values(deployment.rendered or "")
            if has_changed(self._helm, self._options.release_name, self._stored):
                self._report.reasons.append("The deploy has left the release in another state.")
            raise
        return call, read_release(self._helm, self._options.release_name)

    def _run_tests(self, release: Release) -> None:
        """Run the tests until they have passed on the deployed revision, so that a retry cannot hide a failure."""
        if all(phase == "Succeeded" for phase in release.tests.values()):
            return
        if not self._report.reasons:
            self._report.reasons.append("The release's tests have not passed yet.")
        if self._module.check_mode:
            return
        try:
            with self._watcher(hooks_only=True).explaining():
                self._helm.run("test", *operands_first(spaced("--timeout", self._options.timeout), release.name))
        except CoreException as error:
            tested = read_release(self._helm, release.name) or release
            self._module.result_secrets |= secrets.secret_values(tested.rendered)
            ended = [f"{test} is {phase}" for test, phase in tested.tests.items() if phase not in ("", "Succeeded")]
            message = f"The release {release.name} is deployed, but its tests did not pass"
            raise CoreException(f"{message}: {listed(ended) or 'none could run'}.\n{error}", **error.fields) from None

    def _watcher(self, hooks_only: bool) -> FailureWatcher:
        options = self._options
        return FailureWatcher(self._module, self._helm, options.release_name, hooks_only, options.wait_log_lines)

    def _prepare_second_install(self, deployment: Deployment, first: Release) -> None:
        is_client_side = self._options.server_side == "false" or not self._helm.supports("server_side")
        planned = deployment.dry_run.release
        orphans = []
        for old, new in differences(first.manifest, planned.manifest, first.namespace) if planned else ():
            if old and not new:
                orphans.append(old.identity)
            elif old and new and is_client_side:
                recovery.bring_in_line(self._api, first, old.content, new.content)
        if orphans:
            self._report.warn(f"If the unfinished install has made these objects, they stay behind: {listed(orphans)}.")

    def _plan(self, deployment: Deployment) -> Iterator[Sides]:
        if deployment.rendered is None:
            return
        base, after = deployment.base, deployment.rendered
        before = base.rendered if base else ""
        namespace, with_hooks = self._options.release_namespace, not self._options.disable_hook
        if base and base.status != "deployed" and self._history.is_unfinished_install:
            # There is no telling which of its objects exist.
            yield from planned_writes("", after, namespace, with_hooks)
            if not deployment.installs:
                yield from (sides for sides in planned_writes(before, after, namespace) if not sides[1])
        else:
            yield from (
                sides
                for sides in planned_writes(before, after, namespace, with_hooks)
                if sides[1] or not deployment.installs
            )
