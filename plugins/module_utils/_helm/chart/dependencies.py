"""Fetches a chart's dependencies before it is deployed."""

from __future__ import annotations

import os
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ..._runtime.errors import CoreException
from ..cli import repositories
from ..cli.binary import Helm
from ..cli.command import operands_first
from .content import directory_files
from .located import Chart

# `update` takes the newest versions that Chart.yaml allows, and `build` those in Chart.lock.
Verb = Literal["update", "build"]


def with_dependencies(chart: Chart, verb: Verb) -> Chart:
    """In check mode, they are fetched into a copy of the chart."""
    sources = {str(dependency.get("repository") or "") for dependency in chart.show().get("dependencies") or ()}
    if not sources and verb == "update":
        chart.module.warn(
            "There is no dependencies block defined in Chart.yaml. Dependency update will not be performed. "
            "Please consider add dependencies block or disable dependency_update to remove this warning."
        )
    if not sources:
        return chart
    if not os.path.isdir(chart.path):
        return _fetching_on_deploy(chart) if verb == "update" else chart
    directory = _copy(chart, sources) if chart.module.check_mode else chart.path
    helm = _knowing_all(chart, sources) if verb == "build" else chart.helm
    helm.run("dependency", verb, *operands_first([], directory))
    return replace(chart, copy=directory)


def _fetching_on_deploy(chart: Chart) -> Chart:
    if chart.source.is_at_url:
        chart.module.warn(
            "This is a not stable feature with 'chart_repo_url'. "
            "Please consider to use dependency update with on-disk charts"
        )
    return replace(chart, fetches_dependencies=True)


def _knowing_all(chart: Chart, sources: set[str]) -> Helm:
    """Unlike an update, a build refuses a URL that is not among helm's repositories."""
    entries = list(repositories.stored_entries(chart.helm).values())
    known = {str(entry.get("url")).rstrip("/") for entry in entries}
    unknown = sorted(url for url in sources if url.startswith(("http://", "https://")) and url.rstrip("/") not in known)
    if not unknown:
        return chart.helm
    entries += [{"name": f"dependency-{number}", "url": url} for number, url in enumerate(unknown)]
    return repositories.with_repositories(chart.module, chart.helm, entries)


def _copy(chart: Chart, sources: set[str]) -> str:
    """Copy the chart and its `file://` dependencies so that the relative paths between them still hold."""
    root = tempfile.mkdtemp(dir=chart.module.tmpdir)
    paths = [source.removeprefix("file://") for source in sources if source.startswith("file://")]
    for directory in [chart.path, *(os.path.join(chart.path, path) for path in paths)]:
        try:
            files = directory_files(directory)
        except (OSError, ValueError) as error:
            raise CoreException(f"Could not copy the chart {directory}: {error}") from error
        for name, data in files.items():
            copy = Path(root + os.path.abspath(directory), name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(data)
    return root + os.path.abspath(chart.path)
