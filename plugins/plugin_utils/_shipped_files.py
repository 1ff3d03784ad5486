"""Takes the files of a task with `remote_src: false` to a module that cannot read them on the controller."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Callable
from typing import Any

from ..module_utils._runtime.errors import CoreException
from ..module_utils._runtime.module import Warn
from ._controller_files import ControllerFiles


class ShippedFiles(ControllerFiles):
    """Collects the files, decrypted, in one archive. Each is named as `<archive on the host>/<its own full path>`."""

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
