"""The chart that a task deploys: where it comes from, what it says of itself, and its dependencies."""

from __future__ import annotations

import functools
import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..._objects.input.yaml_io import load_all
from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from ..._runtime.module import Module, Options
from ..cli.binary import Helm
from ..cli.command import joined, operands_first, operands_last, switch
from .content import ChartContent, directory_files, read_chart

SOURCE_OPTIONS: Options = {
    "chart_repo_url": {"type": "str"},
    "chart_version": {"type": "str"},
    "update_repo_cache": {"type": "bool", "default": False},
    "plain_http": {"type": "bool", "default": False},
}

_URL = re.compile("https?://")


@dataclass(frozen=True)
class ChartOptions:
    chart_ref: str
    chart_repo_url: str | None
    chart_version: str | None
    plain_http: bool
    insecure_skip_tls_verify: bool
    dependency_update: bool
    chart_devel: bool

    @property
    def source_flags(self) -> list[str]:
        return [*joined("--version", self.chart_version), *joined("--repo", self.chart_repo_url)]

    @property
    def download_flags(self) -> list[str]:
        return [
            *switch("--insecure-skip-tls-verify", self.insecure_skip_tls_verify),
            *switch("--plain-http", self.plain_http),
            *switch("--devel", self.chart_devel),
        ]


class Chart:
    def __init__(self, module: Module, helm: Helm, options: ChartOptions) -> None:
        self._module = module
        self._helm = helm
        self._options = options
        # What dry runs are given: `chart_ref`, or in check mode a copy with updated dependencies.
        self.reference = options.chart_ref
        # Whether helm has to fetch the dependencies as it deploys.
        self.fetch_dependencies = False

    @property
    def is_local(self) -> bool:
        return os.path.exists(self.reference) and not self._options.chart_repo_url

    @property
    def _is_remote(self) -> bool:
        if not os.path.exists(self.reference):
            return True
        # Before 4.2, helm may prefer a path that exists even to the repository that the task names.
        return bool(self._options.chart_repo_url) and self._helm.is_at_least("4.2.0")

    def is_published(self, version: str) -> bool:
        """Whether it comes from a repository or registry, where a version stands for one content."""
        if _URL.match(self.reference):
            return self.reference.partition("?")[0].endswith(f"-{version}.tgz")
        return self._is_remote

    @functools.cached_property
    def content(self) -> ChartContent | None:
        """Its files, if they can be had. For a chart that is not local this costs a download."""
        if self.is_local:
            return read_chart(self.reference)
        if not self._is_remote:
            return None
        directory = tempfile.mkdtemp(dir=self._module.tmpdir)
        flags = [*self._options.source_flags, *self._options.download_flags, f"--destination={directory}"]
        self._helm.attempt("pull", *operands_last(flags, self.reference))
        downloaded = os.listdir(directory)
        return read_chart(os.path.join(directory, downloaded[0])) if downloaded else None

    def show(self) -> Object:
        """Return the content of Chart.yaml, or fail if there is no such chart."""
        options = self._options
        self._helm.require({"insecure_skip_tls_verify": "3.16.0"}, options)
        words = operands_last(options.download_flags, options.chart_ref)
        shown = load_all(self._helm.run(*options.source_flags, "show", "chart", *words).output, "Chart.yaml")
        return shown[0] if shown and isinstance(shown[0], dict) else {}

    def update_dependencies(self, replace: bool) -> None:
        dependencies = self.show().get("dependencies")
        if not dependencies:
            self._module.warn(
                "There is no dependencies block defined in Chart.yaml. Dependency update will not be performed. "
                "Please consider add dependencies block or disable dependency_update to remove this warning."
            )
        elif self._options.chart_repo_url or not os.path.isdir(self.reference):
            self._update_on_deploy(replace)
        elif self._module.check_mode:
            self._update_in_copy(dependencies)
        else:
            self._helm.run("dependency", "update", *operands_first([], self.reference))

    def _update_on_deploy(self, replace: bool) -> None:
        if self._options.chart_repo_url or _URL.match(self.reference):
            self._module.warn(
                "This is a not stable feature with 'chart_repo_url'. "
                "Please consider to use dependency update with on-disk charts"
            )
        if not replace and not self._helm.is_at_least("3.8.0"):
            raise CoreException(
                "'--dependency-update' hasn't been supported yet with 'helm upgrade'. "
                "Please use 'helm install' instead by adding 'replace' option"
            )
        self.fetch_dependencies = True

    def _update_in_copy(self, dependencies: list[Object]) -> None:
        try:
            files = directory_files(self.reference)
        except (OSError, ValueError) as error:
            raise CoreException(f"Could not copy the chart {self.reference}: {error}") from error
        copy = Path(tempfile.mkdtemp(dir=self._module.tmpdir), "chart")
        _write_files(copy, files)
        # Relative `file://` repositories lead nowhere from the copy, so they are absolute while helm fetches them.
        originals = {name: text for name, text in files.items() if name in ("Chart.yaml", "requirements.yaml")}
        for name, text in originals.items():
            (copy / name).write_bytes(_with_absolute_repositories(text, self.reference, dependencies))
        self._helm.run("dependency", "update", str(copy))
        _write_files(copy, originals)
        self.reference = str(copy)


def _write_files(directory: Path, files: dict[str, bytes]) -> None:
    for path, data in files.items():
        (directory / path).parent.mkdir(parents=True, exist_ok=True)
        (directory / path).write_bytes(data)


def _with_absolute_repositories(text: bytes, directory: str, dependencies: list[Object]) -> bytes:
    for repository in {str(dependency.get("repository")) for dependency in dependencies}:
        if repository.startswith("file://"):
            path = os.path.abspath(os.path.join(directory, repository.removeprefix("file://")))
            whole_value = re.escape(repository.encode()) + rb"""(?=["'\s,}]|\Z)"""
            text = os.fsencode(f"file://{path}").join(re.split(whole_value, text))
    return text
