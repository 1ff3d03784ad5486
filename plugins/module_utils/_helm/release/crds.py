"""Applies the `crds/` directories of a chart, which helm itself installs once and never upgrades."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..._cluster.client.api import Api
from ..._cluster.client.change import Change
from ..._cluster.client.errors import explained
from ..._cluster.client.ref import Ref
from ..._cluster.waiting.wait import Wait
from ..._objects.fieldpath import FieldPath
from ..._objects.ordering import CRD
from ..._runtime.data import Object, same
from ..._runtime.errors import CoreException
from ..chart.content import ChartContent
from ..cli.command import operands_last
from .deployment import Deployment
from .objects import address, objects_in, owning_release
from .writes import ChartObject, content_of

# As long as helm waits for the CRDs that it installs.
_SECONDS_TO_ESTABLISH = 60
# These decide which subcharts are enabled.
_DESCRIBING_FILES = ("Chart.yaml", "requirements.yaml", "values.yaml")
_FILE_START = re.compile(r"^(?=---\n# Source: \S+/crds/)", re.MULTILINE)


def outdated(api: Api, deployment: Deployment, ignored: Sequence[FieldPath]) -> list[tuple[ChartObject, Change]]:
    """Return the objects that a write would change, each with its dry run. Nothing is written if one is refused."""
    targets: dict[Ref, ChartObject] = {}
    for document in _chart_crds(api, deployment):
        ref = address(api, document, deployment.options.release_namespace)
        # Where several charts ship the same CRD, helm installs the first.
        targets.setdefault(ref, ChartObject(ref, document, ignored))
    found = []
    for ref, target in targets.items():
        with explained("Failed to apply the chart's crds directory", ref):
            live = api.get(ref)
            if live and (owner := owning_release(live)):
                api.warn(f"{ref} is among the templates of the release {owner}, so upgrade_crds left it alone.")
                continue
            trial = target.write(api.silent_dry_run(), live)
        if not same(content_of(trial.before), content_of(trial.after)):
            found.append((target, trial))
    return found


def apply(api: Api, target: ChartObject, live: Object) -> None:
    with explained("Failed to apply the chart's crds directory", target.ref):
        target.write(api, live or None)


def await_established(api: Api, ref: Ref) -> None:
    if ref.resource.kind != CRD:
        return
    Wait(_SECONDS_TO_ESTABLISH, sleep=1).until_ready(api, ref, f"{ref} was not established in time")


def _chart_crds(api: Api, deployment: Deployment) -> Iterator[Object]:
    """Have helm say which subcharts are enabled, on a copy without templates: those may need the new CRDs to render."""
    content = deployment.chart.content
    if content is None:
        deployment.chart.show()
        raise CoreException(f"upgrade_crds could not read the files of the chart {deployment.options.chart_ref}")
    if not any(path.startswith("crds/") for path, _bytes in content.all_files()):
        return
    copy = tempfile.mkdtemp(dir=deployment.module.tmpdir)
    _write_without_templates(content, Path(copy))
    with explained("Failed to read the server's version"):
        version = api.discovery.server_version["gitVersion"]
    flags = ["--include-crds", f"--kube-version={version}", *deployment.effective_value_flags]
    output = deployment.helm.run("template", *operands_last(flags, deployment.options.release_name, copy)).output
    # Helm's order of subcharts can vary from run to run.
    for text in sorted(filter(str.strip, _FILE_START.split(output)), key=_depth_and_path):
        yield from objects_in(text)


def _depth_and_path(text: str) -> tuple[int, str]:
    source = text.removeprefix("---\n").partition("\n")[0]
    return source.count("/charts/"), source


def _write_without_templates(content: ChartContent, directory: Path) -> None:
    for path, data in content.files.items():
        if path in _DESCRIBING_FILES or path.startswith("crds/"):
            (directory / path).parent.mkdir(parents=True, exist_ok=True)
            (directory / path).write_bytes(data)
    for number, subchart in enumerate(content.subcharts):
        _write_without_templates(subchart, directory / "charts" / str(number))
