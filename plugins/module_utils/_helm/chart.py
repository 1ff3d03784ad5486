"""The chart that a task deploys: where it comes from, what it says of itself, and its dependencies."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from .._data import Object
from .._errors import CoreException
from .._module import Module, Options
from .._yaml import load_all
from .binary import Helm
from .command import flags, operands_first, operands_last

SOURCE_OPTIONS: Options = {
    "chart_repo_url": {"type": "str"},
    "chart_version": {"type": "str"},
    "update_repo_cache": {"type": "bool", "default": False},
    "plain_http": {"type": "bool", "default": False},
}
SOURCE_FLAGS = {"chart_version": "--version=", "chart_repo_url": "--repo="}
DOWNLOAD_FLAGS = {"insecure_skip_tls_verify": "--insecure-skip-tls-verify", "plain_http": "--plain-http"}


@dataclass(frozen=True)
class Chart:
    reference: str
    is_directory: bool
    # Whether helm has to fetch the dependencies as it deploys.
    fetch_dependencies: bool = False

    @property
    def has_local_subcharts(self) -> bool:
        return self.is_directory and any(Path(self.reference).glob("charts/*"))


def show_chart(module: Module, helm: Helm) -> Object:
    """Return the content of Chart.yaml."""
    params = module.params
    helm.require({"insecure_skip_tls_verify": "3.16.0"}, params)
    words = operands_last(flags(DOWNLOAD_FLAGS, params), params["chart_ref"])
    shown = load_all(helm.run(*flags(SOURCE_FLAGS, params), "show", "chart", *words).output, "Chart.yaml")
    return shown[0] if shown and isinstance(shown[0], dict) else {}


def prepare_chart(module: Module, helm: Helm) -> Chart:
    """Return the chart to render, with its dependencies updated if the task asks for that."""
    params = module.params
    chart = Chart(params["chart_ref"], os.path.isdir(params["chart_ref"]) and not params["chart_repo_url"])
    if not params["dependency_update"]:
        return chart
    dependencies = show_chart(module, helm).get("dependencies")
    if not dependencies:
        module.warn(
            "There is no dependencies block defined in Chart.yaml. Dependency update will not be performed. "
            "Please consider add dependencies block or disable dependency_update to remove this warning."
        )
        return chart
    if not chart.is_directory:
        _allow_update_on_deploy(module, helm)
        return replace(chart, fetch_dependencies=True)
    if module.check_mode:
        chart = replace(chart, reference=_private_copy(module, chart.reference, dependencies))
    helm.run("dependency", "update", *operands_first([], chart.reference))
    return chart


def _allow_update_on_deploy(module: Module, helm: Helm) -> None:
    params = module.params
    if params["chart_repo_url"] or re.match("https?://", params["chart_ref"]):
        module.warn(
            "This is a not stable feature with 'chart_repo_url'. "
            "Please consider to use dependency update with on-disk charts"
        )
    if not params["replace"] and not helm.is_at_least("3.8.0"):
        raise CoreException(
            "'--dependency-update' hasn't been supported yet with 'helm upgrade'. "
            "Please use 'helm install' instead by adding 'replace' option"
        )


def _private_copy(module: Module, directory: str, dependencies: list[Object]) -> str:
    """Copy a chart so that its dependencies can be updated, those in neighbouring directories included."""
    copy = Path(tempfile.mkdtemp(dir=module.tmpdir), "chart")
    shutil.copytree(directory, copy, ignore=shutil.ignore_patterns(".git"), ignore_dangling_symlinks=True)
    repositories = {str(dependency.get("repository")) for dependency in dependencies}
    for file in filter(Path.exists, (copy / "Chart.yaml", copy / "requirements.yaml")):
        text = file.read_bytes()
        for relative in (name.removeprefix("file://") for name in repositories if name.startswith("file://")):
            absolute = os.fsencode("file://" + os.path.abspath(os.path.join(directory, relative)))
            pattern = re.escape(f"file://{relative}".encode()) + rb"""(?=["'\s,}]|\Z)"""
            text = absolute.join(re.split(pattern, text))
        file.write_bytes(text)
    return str(copy)
