"""Public: the wrapper around AnsibleModule that other collections' modules use or subclass."""

from __future__ import annotations

import traceback
from operator import attrgetter
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from .._runtime import libraries as _libraries
from .._runtime.errors import CoreException
from .._runtime.module import MaskingModule


def requires(dependency: str, minimum: str | None = None, reason: str | None = None) -> None:
    """Raise CoreException unless the Python library is installed, in at least that version."""
    _libraries.require(dependency, minimum, reason)


def has_at_least(dependency: str, minimum: str | None = None) -> bool:
    return _libraries.has_at_least(dependency, minimum)


def _with_masking(module_class: Any) -> Any:
    """Add our masking to the caller's own subclass of AnsibleModule. Anything else, such as a mock, stays as it is."""
    if not isinstance(module_class, type) or not issubclass(module_class, AnsibleModule):
        return module_class
    if issubclass(module_class, MaskingModule):
        return module_class
    if module_class is AnsibleModule:
        return MaskingModule
    # The caller's class comes first, so that masking also covers what its methods add to a result.
    return type(module_class.__name__, (module_class, MaskingModule), {})


class AnsibleK8SModule:
    params = property(attrgetter("_module.params"))
    check_mode = property(attrgetter("_module.check_mode"))
    tmpdir = property(attrgetter("_module.tmpdir"))
    _diff = property(attrgetter("_module._diff"))
    _name = property(attrgetter("_module._name"))

    def __init__(
        self, module_class: Any = MaskingModule, check_k8s: bool = True, check_pyyaml: bool = True, **kwargs: Any
    ) -> None:
        self._module = _with_masking(module_class)(**kwargs)
        if check_k8s:
            self.requires("kubernetes")
        if check_pyyaml:
            self.requires("pyyaml")

    @property
    def server_side_dry_run(self) -> bool:
        return bool(self.check_mode)

    def exit_json(self, *args: Any, **kwargs: Any) -> Any:
        return self._module.exit_json(*args, **kwargs)

    def fail_json(self, *args: Any, **kwargs: Any) -> Any:
        return self._module.fail_json(*args, **kwargs)

    def warn(self, *args: Any, **kwargs: Any) -> Any:
        return self._module.warn(*args, **kwargs)

    def deprecate(self, *args: Any, **kwargs: Any) -> Any:
        return self._module.deprecate(*args, **kwargs)

    def debug(self, *args: Any, **kwargs: Any) -> Any:
        return self._module.debug(*args, **kwargs)

    def fail_from_exception(self, exception: BaseException) -> Any:
        trace = "".join(traceback.format_exception(type(exception), exception, exception.__traceback__))
        return self.fail_json(msg=str(exception), exception=trace)

    def requires(self, dependency: str, minimum: str | None = None, reason: str | None = None) -> None:
        try:
            requires(dependency, minimum, reason)
        except CoreException as error:
            self.fail_json(msg=str(error))

    def has_at_least(self, dependency: str, minimum: str | None = None, warn: bool = False) -> bool:
        enough = has_at_least(dependency, minimum)
        if warn and not enough:
            self.warn(f"{dependency}<{minimum} is not supported or tested. Some features may not work.")
        return enough
