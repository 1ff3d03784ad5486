"""Brings one release to the state that its options describe."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from dataclasses import replace

from ..._cluster.client.api import Api
from ..._objects.plan.edit import Sides
from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from ..._runtime.module import Module, Result
from ..chart.dependencies import with_dependencies
from ..chart.located import Chart
from ..cli.binary import Call
from ..cli.command import operands_first, spaced
from ..cli.connection import ConnectedHelm
from ..cli.repositories import update_cache
from . import secrets
from .changes import listed, reason_to_upgrade
from .deployment import Deployment
from .live import crds, recovery
from .live.drift import Drift, ReleaseObjects
from .live.failed_wait import explained_wait
from .manifests import differences
from .options import DEFAULT_TIMEOUT, ReleaseOptions
from .patcher import Patcher, patching
from .plan import diff_fields, planned_writes
from .results import task_result
from .stored import History, Release, read_history, read_release, uses_server_side_apply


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
    task = _Task(module, helm, options)
    try:
        with patching(helm, options.patches, options.release_namespace) as patcher:
            return task.run(patcher)
    except CoreException as error:
        task.complete(error)
        raise


class _Task:
    """Takes the steps in their order, and collects what they did."""

    def __init__(self, module: Module, helm: ConnectedHelm, options: ReleaseOptions) -> None:
        self._module = module
        self._helm = helm
        self._options = options
        self._stored = read_release(helm, options.release_name)
        # One for each change that the task has made, or would make in check mode.
        self._reasons: list[str] = []
        self._writes: list[Sides] = []
        self._fields: Result = {}
        if options.drift != "ignore":
            self._fields["drift"] = []
        if options.upgrade_crds:
            self._fields["crds"] = []
        # The texts that are sensitive in the release, and in the task.
        self._old_texts = set(secrets.texts_in(secrets.sensitive_part(self._stored, options.values.sensitive)))
        self._new_texts = set(secrets.texts_in(options.values.sensitive))

    def run(self, patcher: Patcher | None) -> Result:
        options, stored = self._options, self._stored
        if options.upgrade == "never" and stored and self._is_installed(stored):
            if stored.status != "deployed":
                self._warn(f"The release {stored.name} is {stored.status}, and was left so because upgrade is 'never'.")
            return self._without_deploy()
        for warning in options.ignored:
            self._warn(warning)
        self._helm.require(insecure_skip_tls_verify=options.source.is_insecure)
        chart = Chart(self._module, self._helm, options.source)
        if options.dependencies:
            chart = with_dependencies(chart, options.dependencies)
        self._recover()
        deployment = self._deployment(chart, patcher)
        if options.upgrade_crds:
            self._upgrade_crds(deployment)
        reason = self._reason_to_deploy(deployment)
        return self._deploy(deployment, reason) if reason else self._without_deploy()

    def complete(self, error: CoreException) -> None:
        """Give a failure what the task has done so far, and take the secrets out of it."""
        if self._stored:
            self._module.result_secrets |= secrets.secret_values(self._stored.rendered)
        error.args = (self._conceal(str(error)),)
        error.fields = {**self._concealed_fields(error.fields), **self._fields}
        error.fields["changed"] = bool(self._reasons) and not self._module.check_mode

    @functools.cached_property
    def _api(self) -> Api:
        return replace(self._helm.api(self._module), warn=self._warn)

    @functools.cached_property
    def _history(self) -> History:
        return History(read_history(self._helm, self._options.release_name))

    @property
    def _conceal(self) -> secrets.Concealer:
        return secrets.Concealer(self._old_texts, self._new_texts)

    def _concealed_fields(self, fields: Result) -> Result:
        return {key: self._conceal(value) if key in ("stdout", "stderr") else value for key, value in fields.items()}

    def _warn(self, warning: str) -> None:
        self._module.warn(self._conceal(warning))

    def _is_installed(self, stored: Release) -> bool:
        if stored.status in ("deployed", "uninstalled", "uninstalling"):
            return stored.status == "deployed"
        return not self._history.is_unfinished_install

    def _recover(self) -> None:
        stored, limit = self._stored, self._options.recover_pending_after
        if limit is None or stored is None or not stored.status.startswith("pending"):
            return
        recovery.recover(self._api, os.environ.get("HELM_DRIVER") or "secret", stored, limit)
        self._reasons.append(f"The release was stuck in {stored.status}.")
        self._fields["recovered_revision"] = stored.revision
        self._stored = replace(stored, status="failed")

    def _deployment(self, chart: Chart, patcher: Patcher | None) -> Deployment:
        options, stored = self._options, self._stored
        base = stored if stored and stored.status != "uninstalled" else None
        if base and base.status != "deployed" and (revision := self._history.last_deployed):
            base = read_release(self._helm, base.name, revision)
            self._old_texts.update(secrets.texts_in(secrets.sensitive_part(base, options.values.sensitive)))
        if options.drift == "correct" and base and self._upgrades_server_side(base):
            options = replace(options, force_conflicts=True)
        # `install --replace` refuses a name that is in use.
        installs = options.replace and not (stored and stored.status == "deployed")
        helm = patcher.helm if patcher else self._helm
        deployment = Deployment(self._module, helm, options, chart, patcher, stored, base, installs)
        if not (stored and stored.status == "failed" and self._history.is_unfinished_install):
            return deployment
        install = replace(deployment, installs=True)
        if "recovered_revision" in self._fields:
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
            self._reasons.append("The chart's CRDs differ from those in the cluster.")
            self._fields["crds"].append(crd.target.ref.name)
            self._writes.append(crd.sides)
        for crd in () if self._module.check_mode else outdated:
            crds.await_established(self._api, crd.target.ref)

    def _without_deploy(self) -> Result:
        if self._options.drift == "correct":
            self._correct_drift(self._stored)
        else:
            self._report_drift(self._stored)
        self._test(self._stored)
        return self._result(self._helm.planned(*self._options.source.location_flags), self._stored)

    def _deploy(self, deployment: Deployment, reason: str) -> Result:
        stored = self._stored
        words = deployment.command()
        if deployment.patcher and deployment.dry_run.refusal:
            raise CoreException(deployment.dry_run.refusal)
        if self._module.check_mode and deployment.dry_run.error:
            # A chart that does not exist fails the task. Any other error may be mended by the tasks before this one.
            deployment.chart.show()
            # Check mode has left a recovered release pending, which helm refuses.
            if "recovered_revision" not in self._fields:
                error = secrets.Concealer(secrets.secret_values(deployment.rendered or ""))(deployment.dry_run.error)
                self._warn(f"Helm's dry run of the release {self._options.release_name} failed: {error}")
        # Correcting drift ahead of an upgrade would roll pods back to the old revision for a moment.
        self._report_drift(stored)
        if self._module._diff:
            self._writes += self._plan(deployment)
        if self._module.check_mode:
            self._reasons.append(reason)
            return self._result(self._helm.planned(*words), stored if stored and stored.status == "deployed" else None)

        if deployment.installs and deployment.base and not self._options.replace:
            self._prepare_second_install(deployment, deployment.base)
        call, release = self._run(deployment)
        self._reasons.append(reason)
        if deployment.leaves_a_null and release:
            second = replace(deployment, stored=release, base=release)
            if reason_to_upgrade(second, release):
                call, release = self._run(second)
        if stored and self._options.drift == "correct":
            # Helm 3 patches a custom object only where the chart changed, so an upgrade can leave drift behind.
            self._correct_drift(release)
        self._test(release)
        return self._result(call, release)

    def _test(self, release: Release | None) -> None:
        """Run the tests until they have passed on the deployed revision, so that a retry cannot hide a failure."""
        if not (self._options.test and release and release.status == "deployed"):
            return
        if all(phase == "Succeeded" for phase in release.tests.values()):
            return
        if not self._reasons:
            self._reasons.append("The release's tests have not passed yet.")
        if self._module.check_mode:
            return
        try:
            log_lines = self._options.wait_log_lines
            with explained_wait(self._module, self._helm, release.name, hooks_only=True, log_lines=log_lines):
                self._helm.run("test", *operands_first(spaced("--timeout", self._options.timeout), release.name))
        except CoreException as error:
            tested = read_release(self._helm, release.name) or release
            self._module.result_secrets |= secrets.secret_values(tested.rendered)
            ended = [f"{test} is {phase}" for test, phase in tested.tests.items() if phase not in ("", "Succeeded")]
            message = f"The release {release.name} is deployed, but its tests did not pass"
            raise CoreException(f"{message}: {listed(ended) or 'none could run'}.\n{error}", **error.fields) from None

    def _run(self, deployment: Deployment) -> tuple[Call, Release | None]:
        name = self._options.release_name
        undone_after = (self._options.timeout or DEFAULT_TIMEOUT) if deployment.is_atomic else None
        explained = explained_wait(
            self._module,
            self._helm,
            name,
            undone_after,
            hooks_only=not self._options.waits,
            log_lines=self._options.wait_log_lines,
        )
        try:
            with explained:
                call = deployment.helm.run(*deployment.command())
        except CoreException:
            # Helm's error may quote a Secret that no stored revision has.
            self._module.result_secrets |= secrets.secret_values(deployment.rendered or "")
            raise
        return call, read_release(self._helm, name)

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
            self._warn(f"If the unfinished install has made these objects, they stay behind: {listed(orphans)}.")

    def _plan(self, deployment: Deployment) -> Iterator[Sides]:
        if deployment.rendered is None:
            return
        self._find_derived_texts(deployment)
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

    def _find_derived_texts(self, deployment: Deployment) -> None:
        """Templates can encode a sensitive value in any way. What they made of it changes when the value does."""
        new = self._options.values.sensitive
        old = secrets.sensitive_part(deployment.base, new)
        if not (old or new) or not deployment.dry_run.release:
            return

        def rendered_with(sensitive: Object) -> str:
            release = deployment.new_dry_run(more_values=sensitive).release
            return release.rendered if release else ""

        for sensitive, texts in ((new, self._new_texts), (old, self._old_texts)):
            if sensitive and (with_decoys := rendered_with(secrets.decoy(sensitive))):
                real = deployment.dry_run.release.rendered if sensitive == new else rendered_with(sensitive)
                known = secrets.Concealer(texts)
                texts.update(text for text in secrets.derived_texts(real, with_decoys) if known(text) == text)

    def _report_drift(self, release: Release | None) -> None:
        if self._options.drift == "ignore" or release is None or release.status != "deployed":
            return
        findings = ReleaseObjects(self._api, release, self._options).compare()
        for drift in findings.drifts:
            self._note(drift)
        if self._options.drift != "warn":
            return
        if findings.problems:
            problems = listed(findings.problems, "; ")
            raise CoreException(f"Could not check the release {release.name} for drift: {problems}")
        if findings.drifts:
            objects = listed(findings.drifts, "; ")
            warning = f"The release {release.name} has drifted: {objects}. Set 'drift: correct' to restore it."
            sides = [(drift.live, drift.restored) for drift in findings.drifts]
            # Ansible prints the diff of a task only if the task is changed.
            if self._module._diff and (shown := diff_fields(sides, release.namespace, None, self._conceal)):
                warning += "\n" + shown["diff"]["prepared"]
            self._warn(warning)

    def _correct_drift(self, release: Release | None) -> None:
        if release is None or release.status != "deployed":
            return
        objects = ReleaseObjects(self._api, release, self._options)
        findings = objects.compare()
        if findings.drifts and not self._module.check_mode:
            # The objects of an upgrade that began meanwhile look like drift.
            newest = read_release(self._helm, release.name)
            if newest is None or (newest.revision, newest.status) != (release.revision, release.status):
                raise CoreException(f"Another run changed the release {release.name}, so its drift was not corrected.")
        restored = []
        for drift in findings.drifts:
            self._note(drift)
            try:
                restored.append(objects.restore(drift))
                self._reasons.append("Objects of the release have drifted.")
            except CoreException as error:
                findings.problems.append(str(error))
        if findings.problems:
            problems = listed(findings.problems, "; ")
            raise CoreException(f"Could not correct the drift of the release {release.name}: {problems}")
        if self._options.waits:
            objects.wait_for(filter(None, restored))

    def _note(self, drift: Drift) -> None:
        def identity(entry: Object) -> list[object]:
            return [entry[key] for key in ("api_version", "kind", "namespace", "name")]

        if identity(drift.entry) not in map(identity, self._fields["drift"]):
            self._fields["drift"].append(drift.entry)
            self._writes.append((drift.live, drift.restored))

    def _result(self, call: Call, release: Release | None) -> Result:
        options = self._options
        reason = self._conceal(" ".join(dict.fromkeys(self._reasons)))
        result = task_result(
            self._module, reason, self._concealed_fields(call.fields), release, options.values.sensitive
        )
        if self._module._diff:
            result.update(diff_fields(self._writes, options.release_namespace, options.diff_format, self._conceal))
        return {**result, **self._fields}
