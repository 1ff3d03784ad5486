"""Public: a module class for other collections that run helm."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TypeVar

from ._helm.cli.binary import Helm
from ._helm.cli.versions import is_at_least
from ._runtime.errors import CoreException
from ._runtime.module import MaskingModule

__all__ = ["AnsibleHelmModule"]

_Answer = TypeVar("_Answer")


class AnsibleHelmModule(MaskingModule):
    """An AnsibleModule that knows the helm named by its `binary_path` option, or else the one on PATH."""

    def get_helm_binary(self) -> str:
        return self._ask(lambda: self._helm.path)

    def get_helm_version(self) -> str:
        return self._ask(lambda: self._helm.version)

    def is_helm_v4(self) -> bool:
        return self._ask(lambda: is_at_least(self._helm.version, "4.0.0"))

    @functools.cached_property
    def _helm(self) -> Helm:
        return Helm(self.params.get("binary_path"))

    def _ask(self, question: Callable[[], _Answer]) -> _Answer:
        try:
            return question()
        except CoreException as error:
            self.fail_json(str(error), **error.fields)
            raise
