"""How each sort of option that names files becomes paths that a module on the controller can read."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils._cluster.auth.kubeconfig import join_paths, split_paths
from ..module_utils._objects.input.sources import is_url, manifest_files
from ..module_utils._runtime.errors import CoreException
from ._controller_files import ControllerFiles

Arguments = Mapping[str, Any]
# For each option, a function of its value, which is never empty, and of all arguments. It returns the value to pass on.
FileOptions = Mapping[str, Callable[[ControllerFiles, Any, Arguments], Any]]


def kubeconfig_paths(files: ControllerFiles, kubeconfig: object, args: Arguments) -> object:
    if not isinstance(kubeconfig, str):
        return kubeconfig
    return join_paths([files.decrypted(files.find(name)) for name in split_paths(kubeconfig)])


KUBECONFIG: FileOptions = {"kubeconfig": kubeconfig_paths, "kubeconfig_path": kubeconfig_paths}


def is_recursive(args: Arguments) -> bool:
    """The module refuses a value that is no boolean."""
    return bool(boolean(args.get("recursive"), strict=False))


def manifest_source(files: ControllerFiles, src: object, args: Arguments) -> object:
    """Resolve a URL, a file or a directory of manifests."""
    if is_url(str(src)):
        return src
    path = files.find(str(src))
    if not os.path.isdir(path):
        return files.decrypted(path)
    return files.decrypted_directory(path, manifest_files(path, is_recursive(args)))


def upload_source(files: ControllerFiles, local_path: object, args: Arguments) -> object:
    """Resolve the source of a copy to a pod, which is not decrypted. A copy's destination stays as it is."""
    if args.get("state") == "from_pod":
        return local_path
    given = str(local_path)
    if os.path.exists(given):
        # The module runs in the playbook's directory, and needs the full path unless it finds the name there.
        if os.path.exists(os.path.join(files.playbook_directory, given)):
            return given
        found = os.path.abspath(given)
    else:
        try:
            found = files.find(given)
        except CoreException:
            raise CoreException(f"{given} does not exist in local filesystem") from None
    # A slash at the end asks for the content of a directory.
    return os.path.join(found, "") if given.endswith("/") else found


def as_list(value: object) -> list[str]:
    """Read the value as Ansible reads an option of type list."""
    if isinstance(value, list):
        return [str(item) for item in value]
    return str(value).split(",")
