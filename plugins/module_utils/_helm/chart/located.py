"""The chart that a task deploys. One that is not local is downloaded at most once, and only if it is needed."""

from __future__ import annotations

import functools
import hashlib
import os
from dataclasses import dataclass

from ..._objects.input.yaml_io import load_all
from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from ..._runtime.module import Module
from ..cli import repositories
from ..cli.binary import Helm
from ..cli.command import operands_last
from . import index
from .content import ChartContent, read_chart
from .source import Source


@dataclass(frozen=True)
class Chart:
    module: Module
    helm: Helm
    source: Source
    # In check mode, a copy of the chart's directory that has the dependencies.
    copy: str | None = None
    # Whether helm has to fetch the dependencies as it deploys.
    fetches_dependencies: bool = False

    @functools.cached_property
    def path(self) -> str:
        """The directory or archive that helm is given, so that it deploys the very content that was compared."""
        if self.source.is_local:
            return self.copy or self.source.reference
        if not (self._repository and self._listing):
            return self.source.download(self.module, self.helm)
        version, url, _digest = self._listing
        helm = repositories.with_listed_chart(self.module, self.helm, self._repository, {version: url})
        return Source(repositories.LISTED_CHART, version=version, plain_http=self.source.plain_http).pull(
            self.module, helm
        )

    @functools.cached_property
    def content(self) -> ChartContent | None:
        """Its files, unless they cannot be read."""
        return read_chart(self.path)

    @functools.cached_property
    def archive_digest(self) -> str | None:
        if not os.path.isfile(self.path):
            return None
        try:
            with open(self.path, "rb") as archive:
                return hashlib.sha256(archive.read()).hexdigest()
        except OSError as error:
            raise CoreException(f"Could not read the chart: {error}") from error

    def is_archive(self, start_of_digest: str) -> bool:
        """A digest in the repository's index saves the download."""
        if self._listing and self._listing.digest.startswith(start_of_digest):
            return True
        return (self.archive_digest or "").startswith(start_of_digest)

    def show(self) -> Object:
        """Return the content of Chart.yaml, or fail if there is no such chart."""
        shown = load_all(self.helm.run("show", "chart", *operands_last([], self.path)).output, "Chart.yaml")
        return shown[0] if shown and isinstance(shown[0], dict) else {}

    @functools.cached_property
    def _repository(self) -> Object | None:
        """Its entry, if the chart is in a repository that is reached by HTTP."""
        if self.source.is_local or not (self.source.repo_url or self.source.repository):
            return None
        entry = self.source.repository_entry(self.module, self.helm)
        return entry if str(entry.get("url")).startswith(("http://", "https://")) else None

    @functools.cached_property
    def _listing(self) -> index.Listing | None:
        source = self.source
        if self._repository is None:
            return None
        # These are helm's own ranges for a task that names no version.
        wanted = source.version or (">0.0.0-0" if source.devel else "*")
        return index.find(self.module, self.helm, self._repository, source.name_in_repository, wanted)
