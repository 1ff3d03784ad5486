"""The label in which a release records the inputs that helm does not store: subcharts and the post-renderer.

Releases in users' clusters carry it. Any change to what is hashed, or how, needs a new format version, or else every
one of them would be upgraded.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._objects.input.yaml_io import load_all
from ..._runtime.errors import CoreException
from ..chart.content import ChartContent
from ..cli.binary import Helm
from ..cli.plugins import installed_plugins
from .stored import Release

LABEL = "kubernetes.core/inputs"
# In place of a digest: the chart was not a local one, or there was no post-renderer.
NONE = "none"

_VALUE = re.compile(r"v1\.(?P<revision>\d+)\.(?P<chart>\w+)\.(?P<post_renderer>\w+)")
# A label's value has at most 63 characters.
_DIGEST_LENGTH = 24
# They hold the time at which `helm dependency update` wrote them.
LOCK_FILES = ("Chart.lock", "requirements.lock")
# Git and Python write into these on their own.
_SKIPPED_DIRECTORIES = (".git", "__pycache__")


@dataclass(frozen=True)
class Record:
    chart: str
    post_renderer: str

    def label(self, revision: int) -> str:
        return f"{LABEL}=v1.{revision}.{self.chart}.{self.post_renderer}"

    def differs_from(self, other: Record) -> bool:
        both_charts_are_local = NONE not in (self.chart, other.chart)
        return (both_charts_are_local and self.chart != other.chart) or self.post_renderer != other.post_renderer


def stored_record(release: Release) -> Record | None:
    found = _VALUE.fullmatch(release.labels.get(LABEL, ""))
    # Helm copies labels into later revisions, whoever makes those.
    if not found or int(found["revision"]) != release.revision:
        return None
    return Record(found["chart"], found["post_renderer"])


def chart_digest(content: ChartContent) -> str:
    """Return the same digest for a directory and for any archive that `helm package` makes of it."""
    files = {path: _sha256(data) for path, data in content.files.items() if path not in LOCK_FILES}
    files["Chart.yaml"] = _chart_yaml_digest(content.files.get("Chart.yaml", b""))
    return _digest([files, sorted(map(chart_digest, content.subcharts))])


def _chart_yaml_digest(data: bytes) -> str:
    # `helm package` writes this file anew, in its own layout.
    try:
        return _digest(_as_helm_writes(load_all(data, "Chart.yaml", lenient_tags=True)))
    except CoreException:
        return _sha256(data)


def _as_helm_writes(value: Any, keeps_empty: bool = False) -> Any:
    """Turn numbers into text, and drop the empty fields other than annotations."""
    if isinstance(value, dict):
        filled = {key: item for key, item in value.items() if keeps_empty or item not in (None, "", [], {})}
        return {key: _as_helm_writes(item, keeps_empty=key == "annotations") for key, item in filled.items()}
    if isinstance(value, list):
        return [_as_helm_writes(item) for item in value]
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)


@dataclass(frozen=True)
class InputFile:
    # Relative to the input, so that a checkout in another place has the same digest.
    name: str
    path: str
    modified: int


def post_renderer_program(helm: Helm, name: str, plugin_rows: list[dict[str, str]]) -> str | None:
    """Return the executable that Helm 3 runs, or the directory of the plugin that Helm 4 runs."""
    if any(row["name"] == name and row.get("type", "").startswith("postrenderer/") for row in plugin_rows):
        return next((plugin.directory for plugin in installed_plugins(helm) if plugin.name == name), None)
    return shutil.which(name)


def input_files(program: str | None, inputs: Iterable[str]) -> set[InputFile]:
    """List the files of a post-renderer and of the inputs that the task names."""
    files = set(_files_under(program, "program")) if program else set()
    for path in inputs:
        files.update(_files_under(path, "inputs/" + os.path.basename(os.path.abspath(path))))
    return files


def _files_under(path: str, name: str, parents: tuple[str, ...] = ()) -> Iterator[InputFile]:
    if os.path.isfile(path):
        yield InputFile(name, path, os.stat(path).st_mtime_ns)
    elif os.path.isdir(path) and os.path.realpath(path) not in parents:
        for entry in os.listdir(path):
            if entry not in _SKIPPED_DIRECTORIES:
                yield from _files_under(f"{path}/{entry}", f"{name}/{entry}", (*parents, os.path.realpath(path)))


def files_digest(files: Iterable[InputFile], arguments: Sequence[str] = ()) -> str:
    entries = sorted([file.name, _sha256(Path(file.path).read_bytes())] for file in files)
    # Without arguments, the digest is that of the releases which were deployed before there could be any.
    return _digest([*entries, ["arguments", *arguments]] if arguments else entries)


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _digest(data: object) -> str:
    return _sha256(json.dumps(data, sort_keys=True).encode())[:_DIGEST_LENGTH]
