"""Reads the files of a chart's directory or archive, the same ones that helm loads."""

from __future__ import annotations

import codecs
import io
import os
import posixpath
import re
import tarfile
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

# Helm's own limit for an unpacked archive.
_MAX_BYTES = 100 * 2**20
_ALWAYS_IGNORED = "templates/.?*"
_GLOB_TOKEN = re.compile(r"\\.|\[(?:\\.|[^\]\\])+\]|.")


@dataclass(frozen=True)
class ChartContent:
    # By their paths within the chart, without those of the subcharts.
    files: dict[str, bytes]
    subcharts: list[ChartContent]

    def all_files(self) -> Iterator[tuple[str, bytes]]:
        yield from self.files.items()
        for subchart in self.subcharts:
            yield from subchart.all_files()


def read_chart(path: str) -> ChartContent | None:
    """Return None for a chart that cannot be read, and leave it to helm to say what is wrong with it."""
    try:
        if os.path.isdir(path):
            return _with_subcharts(directory_files(path))
        with open(path, "rb") as archive:
            return _with_subcharts(_archive_files(archive))
    except (OSError, EOFError, ValueError, RecursionError, re.error, tarfile.TarError, zlib.error):
        return None


def _with_subcharts(files: dict[str, bytes]) -> ChartContent:
    own = {}
    subcharts = []
    directories: dict[str, dict[str, bytes]] = {}
    for path, data in files.items():
        if not path.startswith("charts/") or path.endswith(".prov"):
            own[path] = data.removeprefix(codecs.BOM_UTF8)
            continue
        entry, _slash, inner_path = path.removeprefix("charts/").partition("/")
        if entry.startswith(("_", ".")):
            continue
        if inner_path:
            directories.setdefault(entry, {})[inner_path] = data
        elif entry.endswith(".tgz"):
            subcharts.append(_with_subcharts(_archive_files(io.BytesIO(data))))
    subcharts += map(_with_subcharts, directories.values())
    return ChartContent(own, subcharts)


def _archive_files(stream: IO[bytes]) -> dict[str, bytes]:
    files = {}
    size = 0
    with tarfile.open(fileobj=stream, mode="r:gz") as archive:
        for member in archive:
            size = _checked_size(size + member.size)
            if member.isfile() and (file := archive.extractfile(member)):
                # The first part of each name is the chart's directory. Archives made on Windows have backslashes.
                path = member.name.replace("\\", "/").partition("/")[2]
                files[posixpath.normpath(path)] = file.read()
    return files


def directory_files(root: str) -> dict[str, bytes]:
    """Return the files that .helmignore does not leave out, those of subcharts included."""
    ignore_file = Path(root, ".helmignore")
    lines = ignore_file.read_text("utf-8-sig", "surrogateescape").split("\n") if ignore_file.exists() else []
    files = {}
    size = 0
    for path in _walk(root, "", _ignore_rules([*lines, _ALWAYS_IGNORED])):
        file = Path(root, path)
        size = _checked_size(size + file.stat().st_size)
        files[path] = file.read_bytes()
    return files


def _checked_size(size: int) -> int:
    if size > _MAX_BYTES:
        raise ValueError(f"it is larger than the limit of {_MAX_BYTES // 2**20} MiB")
    return size


def _walk(root: str, directory: str, rules: list[_IgnoreRule]) -> Iterator[str]:
    for name in os.listdir(os.path.join(root, directory)):
        path = posixpath.join(directory, name)
        is_directory = os.path.isdir(os.path.join(root, path))
        if any(rule.ignores(path, is_directory) for rule in rules):
            continue
        if is_directory:
            yield from _walk(root, path, rules)
        elif os.path.isfile(os.path.join(root, path)):
            yield path
        else:
            raise ValueError(f"{path} is neither a file nor a directory")


@dataclass(frozen=True)
class _IgnoreRule:
    pattern: re.Pattern[str]
    matches_whole_path: bool
    only_directories: bool
    negated: bool

    def ignores(self, path: str, is_directory: bool) -> bool:
        subject = path if self.matches_whole_path else posixpath.basename(path)
        matches = bool(self.pattern.fullmatch(subject)) and (is_directory or not self.only_directories)
        # Unlike in .gitignore, `!pattern` brings nothing back: it leaves out everything that does not match.
        return matches != self.negated


def _ignore_rules(lines: Iterable[str]) -> list[_IgnoreRule]:
    rules = []
    for line in map(str.strip, lines):
        if not line or line.startswith("#"):
            continue
        glob = line.removeprefix("!").removesuffix("/")
        rule = _IgnoreRule(
            pattern=re.compile("".join(map(_token_as_regex, _GLOB_TOKEN.findall(glob.removeprefix("/"))))),
            matches_whole_path="/" in glob,
            only_directories=line.endswith("/"),
            negated=line.startswith("!"),
        )
        rules.append(rule)
    return rules


def _token_as_regex(token: str) -> str:
    """Translate one element of a pattern of Go's filepath.Match, which differs from fnmatch."""
    if token == "*":
        return "[^/]*"
    if token == "?":
        return "[^/]"
    if token.startswith("[") and len(token) > 1:
        negation = "^" if token.startswith("[^") else ""
        members = re.findall(r"\\.|.", token[1 + len(negation) : -1])
        return "[" + negation + "".join("-" if member == "-" else re.escape(member[-1]) for member in members) + "]"
    return re.escape(token[-1])
