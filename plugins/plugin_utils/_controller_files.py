"""Finds the files that a task names on the controller, and decrypts the vaulted ones."""

from __future__ import annotations

import os
import shutil
import tempfile
import zipfile
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleError
from ansible.parsing.vault import is_encrypted_file

from ..module_utils._runtime.errors import CoreException
from ..module_utils._runtime.module import Warn
from ._run_directory import run_directory


class ControllerFiles:
    # Whether the module can still tell that a file in a directory was a symbolic link.
    keeps_links = True

    def __init__(self, loader: Any, find_needle: Callable[[str, str], str], warn: Warn) -> None:
        self.warn = warn
        self._loader = loader
        self._find_needle = find_needle
        self._directories: list[str] = []

    @property
    def playbook_directory(self) -> str:
        return str(self._loader.get_basedir())

    def find(self, name: str, subdirectory: str = "files") -> str:
        """Search as Ansible does: in the role, then beside the task's file and the playbook."""
        if not name:  # Ansible would find the directory in which it searches.
            raise CoreException("The name of a file is empty.")
        try:
            return str(self._find_needle(subdirectory, name))
        except AnsibleError as error:
            raise CoreException(error) from error

    def decrypted(self, path: str) -> str:
        """Return the path itself, or that of a private decrypted copy with the same base name."""
        if not is_vaulted(path):
            return path
        try:
            plain = self._loader.get_real_file(path)
        except AnsibleError as error:
            raise CoreException(f"Could not decrypt {path}: {error}") from error
        try:
            return str(shutil.copy(plain, os.path.join(self.new_directory(), os.path.basename(path))))
        finally:
            self._loader.cleanup_tmp_file(plain)

    def decrypted_directory(self, directory: str, paths: list[str]) -> str:
        """Return the directory itself, or if one of its files is vaulted, a private one with copies of these files."""
        if not any(map(is_vaulted, paths)):
            return directory
        mirror = self.new_directory()
        for path in paths:
            copy = os.path.join(mirror, os.path.relpath(path, directory))
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            if os.path.islink(path):  # It stays a link, of which k8s_config warns.
                os.symlink(self.decrypted(path), copy)
            else:
                shutil.copyfile(self.decrypted(path), copy)
        return mirror

    def new_directory(self) -> str:
        """Make a private directory inside the controller's own, which is removed when the run ends."""
        directory = tempfile.mkdtemp(dir=run_directory())
        self._directories.append(directory)
        return directory

    def remove_copies(self) -> None:
        for directory in self._directories:
            shutil.rmtree(directory, ignore_errors=True)


class ShippedFiles(ControllerFiles):
    """Collects the files of a task with `remote_src: false`, decrypted, in one archive for the module's host.

    Each is named as `<archive on the host>/<its own full path>`.
    """

    keeps_links = False

    def __init__(
        self, loader: Any, find_needle: Callable[[str, str], str], warn: Warn, remote_archive: Callable[[], str]
    ) -> None:
        super().__init__(loader, find_needle, warn)
        self._remote_archive = remote_archive
        # From the name in the archive to the file that has the content.
        self._entries: dict[str, str] = {}

    def decrypted(self, path: str) -> str:
        self._entries[os.path.abspath(path)] = super().decrypted(path)
        return self._remote_archive() + os.path.abspath(path)

    def decrypted_directory(self, directory: str, paths: list[str]) -> str:
        for path in paths:
            self.decrypted(path)
        return self.decrypted(directory)

    def archive(self) -> str | None:
        """Write the archive to a private directory, unless there is nothing to send."""
        if not self._entries:
            return None
        path = os.path.join(self.new_directory(), "files.zip")
        try:
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                for name, source in self._entries.items():
                    archive.write(source, name)
        except (OSError, ValueError) as error:
            raise CoreException(f"Could not read a file on the controller: {error}") from error
        return path


def is_vaulted(path: str) -> bool:
    # Reading from a pipe, such as a shell's process substitution, would use up its content.
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return bool(is_encrypted_file(file, count=64))
