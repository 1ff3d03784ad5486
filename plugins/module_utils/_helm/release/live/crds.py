"""Applies the `crds/` directories of a chart, which helm itself installs once and never upgrades."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ...._cluster.client.api import Api
from ...._cluster.client.discovery import Resource
from ...._cluster.client.errors import explained
from ...._cluster.client.ref import ALL_NAMESPACES, Ref
from ...._cluster.waiting.wait import Wait
from ...._objects.ordering import CRD
from ...._objects.plan.edit import Sides
from ...._runtime.data import Object, same
from ...._runtime.errors import CoreException
from ...chart.content import ChartContent
from ...cli.command import operands_last
from ..deployment import Deployment
from ..manifests import address, objects_in, owning_release
from .crd_safety import allowed, is_only_older, pruned_fields, served_schemas
from .writes import ChartObject, content_of

_FAILED = "Failed to apply the chart's crds directory"
# As long as helm waits for the CRDs that it installs.
_SECONDS_TO_ESTABLISH = 60
# These decide which subcharts are enabled.
_DESCRIBING_FILES = ("Chart.yaml", "requirements.yaml", "values.yaml")
_FILE_START = re.compile(r"^(?=---\n# Source: \S+/crds/)", re.MULTILINE)


@dataclass(frozen=True)
class Outdated:
    target: ChartObject
    live: Object | None
    sides: Sides

    def apply(self, api: Api) -> None:
        with explained(_FAILED, self.target.ref):
            self.target.write(api, self.live)


def outdated(api: Api, deployment: Deployment) -> list[Outdated]:
    """Return the objects that a write would change. Each is tried in a dry run, before any is written."""
    targets: dict[Ref, ChartObject] = {}
    for document in _chart_crds(api, deployment):
        ref = address(api, document, deployment.options.release_namespace)
        # Where several charts ship the same CRD, helm installs the first.
        targets.setdefault(ref, ChartObject(ref, document, deployment.options.ignore_fields))
    found = []
    for ref, target in targets.items():
        with explained(_FAILED, ref):
            live = api.get(ref)
            if live and (owner := owning_release(live)):
                api.warn(f"{ref} is among the templates of the release {owner}, so upgrade_crds left it alone.")
                continue
            if live and ref.resource.kind == CRD:
                _refuse_loss(api, ref, target.document, live)
                if is_only_older(target.document, live):
                    continue
            trial = target.write(api.silent_dry_run(), live)
        before, after = content_of(trial.before), content_of(trial.after)
        if not same(before, after):
            found.append(Outdated(target, live, (before, after if live else target.document)))
    return found


def _refuse_loss(api: Api, ref: Ref, shipped: Object, live: Object) -> None:
    loss = next(_losses(api, shipped, live), None)
    if loss:
        raise CoreException(
            f"The chart's version of {ref} would remove {loss}, so no CRD was changed. "
            "Use a newer chart, or set upgrade_crds: false to keep the CRDs that the cluster has."
        )


def _losses(api: Api, shipped: Object, live: Object) -> Iterator[str]:
    spec, new_schemas = live["spec"], served_schemas(shipped)
    for version, schema in served_schemas(live).items():
        if version not in new_schemas:
            yield f"the served version {version}"
        elif allowed(schema) - allowed(new_schemas[version]):
            is_namespaced = spec["scope"] == "Namespaced"
            resource = Resource(
                f"{spec['group']}/{version}", spec["names"]["kind"], spec["names"]["plural"], is_namespaced
            )
            collection = Ref(resource, ALL_NAMESPACES if is_namespaced else None)
            for stored in api.items(collection):
                for field in pruned_fields(stored, new_schemas[version]):
                    yield f"the field {field}, which {collection.of(stored)} uses"


def await_established(api: Api, ref: Ref) -> None:
    if ref.resource.kind != CRD:
        return
    Wait(_SECONDS_TO_ESTABLISH, sleep=1).until_ready(api, ref, f"{ref} was not established in time")


def _chart_crds(api: Api, deployment: Deployment) -> Iterator[Object]:
    """Have helm say which subcharts are enabled, on a copy without templates: those may need the new CRDs to render."""
    content = deployment.chart.content
    if content is None:
        deployment.chart.show()
        raise CoreException(f"upgrade_crds could not read the files of the chart {deployment.options.source.reference}")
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
