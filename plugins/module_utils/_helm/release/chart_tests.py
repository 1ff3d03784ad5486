"""The option `test`."""

from __future__ import annotations

from ..._runtime.errors import CoreException
from ..cli.command import operands_first, spaced
from ..cli.connection import ConnectedHelm
from .changes import listed
from .live.failed_wait import explained_wait
from .report import Report
from .secrets import secret_values
from .stored import Release, read_release


def run_tests(helm: ConnectedHelm, report: Report, release: Release) -> None:
    """Run the tests until they have passed on the deployed revision, so that a retry cannot hide a failure."""
    module, options = report.module, report.options
    if all(phase == "Succeeded" for phase in release.tests.values()):
        return
    if not report.reasons:
        report.reasons.append("The release's tests have not passed yet.")
    if module.check_mode:
        return
    try:
        with explained_wait(module, helm, release.name, hooks_only=True, log_lines=options.wait_log_lines):
            helm.run("test", *operands_first(spaced("--timeout", options.timeout), release.name))
    except CoreException as error:
        tested = read_release(helm, release.name) or release
        module.result_secrets |= secret_values(tested.rendered)
        ended = [f"{test} is {phase}" for test, phase in tested.tests.items() if phase not in ("", "Succeeded")]
        message = f"The release {release.name} is deployed, but its tests did not pass"
        raise CoreException(f"{message}: {listed(ended) or 'none could run'}.\n{error}", **error.fields) from None
