"""Decides what Ansible may print of a result that holds secrets which it cannot redact by itself."""

from __future__ import annotations

import contextlib
import copy
import re
from collections.abc import Iterator, Mapping
from typing import Any

from ansible.constants import DEFAULT_STDOUT_CALLBACK
from ansible.module_utils.compat.version import LooseVersion
from ansible.plugins.callback import CallbackBase
from ansible.release import __version__ as core_version
from ansible.utils.display import Display

from ..module_utils._runtime.masking.results import HOLDS_SECRETS, MASK_ALWAYS, SHOW
from ..module_utils._runtime.module import COLLECTION, Result

_HIDING_DROPS_WARNINGS = LooseVersion(core_version) < LooseVersion("2.19")
_ASKS_FOR_A_SECRET = re.compile(r"\bSecret\b|'kind': '(?i:secrets?)'|'subresource': 'token'|'sensitive_values'")
_RAW_OUTPUT_VERBOSITY = 3


class SecretOutput:
    """One attempt of a task."""

    def __init__(self, task: Any) -> None:
        self._task = task
        # Retries reuse the task. If this attempt fails, its message must show.
        if vars(task).pop("_hidden_for_secrets", False):
            task.no_log = False
        self.treatment = _treatment(task)

    def protect(self, result: Result) -> Result:
        task = self._task
        if not result.pop(HOLDS_SECRETS, False) or task.no_log:
            return result
        # Hiding the result hides its diff from the callback. One that prints JSON has no room for other text.
        if task.diff and result.get("changed") and result.get("diff") and "json" not in DEFAULT_STDOUT_CALLBACK:
            Display().display(CallbackBase()._get_diff(copy.deepcopy(result["diff"])))  # It edits the diff.
        if _HIDING_DROPS_WARNINGS:
            for warning in result.get("warnings", ()):
                Display().warning(warning)
        self._hide()
        return result

    def protect_background_job(self, args: Mapping[str, Any]) -> None:
        """The result of a background job does not pass through the action, so the arguments decide."""
        if self.treatment != SHOW and not self._task.no_log and _ASKS_FOR_A_SECRET.search(str(args)):
            self._hide()

    @contextlib.contextmanager
    def quiet(self, connection: Any) -> Iterator[None]:
        """At -vvv, the ssh connection prints a module's raw output before anyone has looked at it."""
        context = connection._play_context
        own = context.no_log
        context.no_log = own or (Display().verbosity >= _RAW_OUTPUT_VERBOSITY and self.treatment != SHOW)
        try:
            yield
        finally:
            context.no_log = own

    def _hide(self) -> None:
        Display().v(f"{COLLECTION}: the result is hidden because it holds a secret. 'no_log: false' shows it.")
        self._task.no_log = self._task._hidden_for_secrets = True


def _treatment(task: Any) -> str | None:
    # False is also the default, so only the task's source tells whether the user wrote it.
    written = (task.get_ds() or {}).get("no_log")
    if not task.no_log and written is not None and "omit" not in str(written):
        return SHOW
    # Hiding a result hides its diff too. Masks keep the diff, and cost nothing where nobody reads the values.
    is_read = task.register or task.until or task.failed_when or task.changed_when
    return MASK_ALWAYS if task.diff and not is_read else None
