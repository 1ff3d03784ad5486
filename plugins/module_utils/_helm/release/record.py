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
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..._objects.input.yaml_io import load_all
from ..._runtime.errors import CoreException
from ..chart.content import ChartContent
from ..cli.binary import Helm
from ..cli.plugins import installed_plugins
from .options import PostRenderer
from .patches import Patch
from .stored import Release, read_release

LABEL = "kubernetes.core/inputs"
# In place of a digest: the chart could not be read or was no archive, or there was no post-renderer.
NONE = "none"
# Format v1 has no digest for a chart that helm downloaded.
PUBLISHED = "published"

_VALUE = re.compile(
    r"(?P<format>v[12])\.(?P<revision>\d+)\.(?P<chart>\w+)\.(?P<post_renderer>\w+)(\.(?P<archive>\w+)(?P<old>\.old)?)?"
)
_IN_DESCRIPTION = re.compile(rf"\({re.escape(LABEL)}=(\S+)\)")
# A label's value has at most 63 characters. Format v1 has longer digests, which begin the same.
_SHORT = 15
_DIGEST_LENGTH = 24
# They hold the time at which `helm dependency update` wrote them.
LOCK_FILES = ("Chart.lock", "requirements.lock")
# Git and Python write into these on their own.
_SKIPPED_DIRECTORIES = (".git", "__pycache__")


@dataclass(frozen=True)
class Record:
    chart: str
    # Of the post-renderer, or of the task's patches.
    post_renderer: str
    # The start of the SHA-256 by which a repository's index lists the chart's archive.
    archive: str = NONE
    # Whether `reuse_values` kept the default values of an earlier chart.
    has_old_defaults: bool = False

    def label(self, revision: int) -> str:
        parts = ["v2", str(revision), self.chart, self.post_renderer, self.archive]
        return f"{LABEL}={'.'.join(parts)}{'.old' if self.has_old_defaults else ''}"


def short(digest: str | None) -> str:
    return digest[:_SHORT] if digest else NONE


def read_record(helm: Helm, release: Release) -> Record | None:
    """Return the record that describes this revision, or the one that it was rolled back to."""
    # A helm without labels keeps the record in the revision's description.
    for value in (release.labels.get(LABEL, ""), *_IN_DESCRIPTION.findall(release.description)):
        found = _VALUE.fullmatch(value)
        # Helm copies labels into later revisions, whoever makes those.
        if found and int(found["revision"]) in (release.revision, release.rolled_back_to):
            is_published = found["format"] == "v1" and found["chart"] == NONE
            chart = PUBLISHED if is_published else short(found["chart"])
            return Record(chart, short(found["post_renderer"]), short(found["archive"]), bool(found["old"]))
    origin = release.rolled_back_to
    earlier = read_release(helm, release.name, origin) if origin and origin < release.revision else None
    return read_record(helm, earlier) if earlier else None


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


def post_renderer_digest(helm: Helm, post_renderer: PostRenderer, run_it: Callable[[], object]) -> str:
    program, inputs = _program_path(helm, post_renderer.program), post_renderer.inputs or ()
    try:
        files = input_files(program, inputs)
        if any(os.path.isdir(path) for path in [program or "", *inputs]):
            # A post-renderer often saves helm's output beside its own files. What it writes is not an input.
            run_it()
            files &= input_files(program, inputs)
        return files_digest(files, post_renderer.arguments)
    except OSError as error:
        raise CoreException(f"Could not read the post-renderer or its inputs: {error}") from error


def patches_digest(patches: Iterable[Patch]) -> str:
    return _digest([[patch.target, patch.edit] for patch in patches])


def _program_path(helm: Helm, name: str) -> str | None:
    """Return the executable that Helm 3 runs, or the directory of the plugin that Helm 4 runs."""
    if helm.supports("post-renderer plugins"):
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
