"""What a deploy has done so far, and how it is shown without the sensitive values."""

from __future__ import annotations

from collections.abc import Mapping

from ..._objects.plan.edit import Sides
from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from ..._runtime.module import Module, Result
from ..cli.binary import Call
from . import secrets
from .deployment import Deployment
from .options import ReleaseOptions
from .plan import diff_fields
from .results import task_result
from .stored import Release


class Report:
    def __init__(self, module: Module, options: ReleaseOptions) -> None:
        self.module = module
        self.options = options
        # One for each change that the task has made, or would make in check mode.
        self.reasons: list[str] = []
        self.writes: list[Sides] = []
        self.fields: Result = {}
        if options.drift != "ignore":
            self.fields["drift"] = []
        if options.upgrade_crds:
            self.fields["crds"] = []
        # The texts that are sensitive in the release, and in the task.
        self._old_texts: set[str] = set()
        self._new_texts = set(secrets.texts_in(options.values.sensitive))

    @property
    def conceal(self) -> secrets.Concealer:
        return secrets.Concealer(self._old_texts, self._new_texts)

    def hide_values_of(self, release: Release | None) -> None:
        self._old_texts |= secrets.sensitive_texts(release, self.options.values.sensitive)

    def hide_derived_texts(self, deployment: Deployment) -> None:
        """Templates can encode a sensitive value in any way. What they made of it changes when the value does."""
        new = self.options.values.sensitive
        self._new_texts |= _derived_texts(deployment, new, self._new_texts)
        old = secrets.sensitive_part(deployment.base, new)
        self._old_texts |= self._new_texts if old == new else _derived_texts(deployment, old, self._old_texts)

    def warn(self, warning: str) -> None:
        self.module.warn(self.conceal(warning))

    def result(self, call: Call, release: Release | None) -> Result:
        options = self.options
        reason = self.conceal(" ".join(dict.fromkeys(self.reasons)))
        result = task_result(self.module, reason, self._concealed(call.fields), release, options.values.sensitive)
        if self.module._diff:
            result.update(diff_fields(self.writes, options.release_namespace, options.diff_format, self.conceal))
        return {**result, **self.fields}

    def complete(self, error: CoreException) -> None:
        """Give a failure what the task has done so far, and take the sensitive values out of it."""
        error.args = (self.conceal(str(error)),)
        changed = bool(self.reasons) and not self.module.check_mode
        error.fields = {**self._concealed(error.fields), **self.fields, "changed": changed}

    def _concealed(self, fields: Mapping[str, object]) -> Result:
        return {key: self.conceal(value) if key in ("stdout", "stderr") else value for key, value in fields.items()}


def _derived_texts(deployment: Deployment, sensitive: Object, known: set[str]) -> set[str]:
    real = deployment.rendered_with(sensitive) if sensitive else None
    if real is None:
        return set()
    # If the chart refuses other values, any of its texts may be derived.
    derived = secrets.derived_texts(real, deployment.rendered_with(secrets.decoy(sensitive)) or "")
    conceal = secrets.Concealer(known)
    return {text for text in derived if conceal(text) == text}
