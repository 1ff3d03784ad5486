"""Finds the chart and the values files of `helm` on the controller, if `remote_src` is false."""

import os
import re
from collections.abc import Iterator

from ..module_utils._helm.chart.values import SET_FILE
from ..module_utils._objects.input import yaml_io
from ..module_utils._runtime.data import dig, dig_list
from ..module_utils._runtime.errors import CoreException
from ._controller_files import ControllerFiles
from ._file_options import Arguments, FileOptions, as_list

_LOCAL_DEPENDENCY = "file://"


def _values_files(files: ControllerFiles, sources: object, args: Arguments) -> list[str]:
    return [source if "://" in source else files.decrypted(files.find(source)) for source in as_list(sources)]


def _set_values(files: ControllerFiles, items: object, args: Arguments) -> object:
    def resolved(assignment: re.Match[str]) -> str:
        return f"{assignment['key']}={files.decrypted(files.find(assignment['path']))}"

    def with_files(item: object) -> object:
        if not isinstance(item, dict) or item.get("value_type") != "file" or not item.get("value"):
            return item
        return {**item, "value": SET_FILE.sub(resolved, str(item["value"]))}

    return [with_files(item) for item in items] if isinstance(items, list) else with_files(items)


def _chart(files: ControllerFiles, chart_ref: object, args: Arguments) -> object:
    name = str(chart_ref)
    if "://" in name or args.get("chart_repo_url"):
        return chart_ref
    try:
        path = files.find(name)
    except CoreException:
        # As for helm itself, `repository/chart` is a path only if it exists.
        if name.startswith(("/", ".", "~")):
            raise
        return chart_ref
    if not os.path.isdir(path):
        return files.decrypted(path)
    charts = _with_local_dependencies(os.path.abspath(path))
    common = os.path.commonpath(charts)
    copy = files.decrypted_directory(common, [file for chart in charts for file in _files_of(chart)])
    return os.path.normpath(os.path.join(copy, os.path.relpath(path, common)))


def _files_of(chart: str) -> Iterator[str]:
    """Follow links, as helm does."""
    for parent, directories, names in os.walk(chart, followlinks=True):
        directories[:] = [name for name in directories if name != ".git"]
        yield from (os.path.join(parent, name) for name in names)


def _with_local_dependencies(chart: str) -> list[str]:
    charts = [chart]
    unread = [chart]
    while unread:
        directory = unread.pop(0)
        manifest = os.path.join(directory, "Chart.yaml")
        for document in yaml_io.load_file(manifest) if os.path.isfile(manifest) else ():
            for dependency in dig_list(document, "dependencies"):
                source = str(dig(dependency, "repository"))
                path = os.path.normpath(os.path.join(directory, source.removeprefix(_LOCAL_DEPENDENCY)))
                if source.startswith(_LOCAL_DEPENDENCY) and path not in charts:
                    charts.append(path)
                    unread.append(path)
    return charts


SOURCE_FILES: FileOptions = {"chart_ref": _chart, "values_files": _values_files, "set_values": _set_values}
