"""What a module is: a `Spec`, and a function `run` from a `Module` to a result. Also the one way out of it."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ansible.module_utils.basic import AnsibleModule

from ._errors import CoreException
from ._masking import without_secret_values
from ._secrets import WHOLE_VALUE_MASK, connection_secrets, no_log_values, scrub

try:
    from ansible.module_utils.secrets import register_secrets
except ImportError:  # Before ansible-core 2.22, no_log_values alone does this.
    register_secrets = None

COLLECTION = "kubernetes.core"

Result = dict[str, Any]
Options = dict[str, dict[str, Any]]


class Module(Protocol):
    """The part of AnsibleModule that `run` may use, since it is all that the fast path provides."""

    params: dict[str, Any]
    check_mode: bool
    _diff: bool

    @property
    def tmpdir(self) -> str:
        """A private directory that is deleted when the task ends."""

    def warn(self, warning: str) -> None: ...

    def deprecate(self, msg: str, *, version: str, collection_name: str) -> None: ...


@dataclass(frozen=True)
class Spec:
    options: Options
    mutually_exclusive: Sequence[Sequence[str]] = ()
    required_together: Sequence[Sequence[str]] = ()
    required_one_of: Sequence[Sequence[str]] = ()
    required_if: Sequence[Sequence[Any]] = ()
    required_by: Mapping[str, Any] = field(default_factory=dict)
    # Finds secrets that `no_log` cannot mark. It is also given arguments that failed validation.
    more_secrets: Callable[[Mapping[str, Any]], Iterable[str]] = connection_secrets
    # Options that are left out of the log and of `invocation`, without their values being masked elsewhere.
    unshown: Sequence[str] = ()

    @property
    def constraints(self) -> dict[str, Any]:
        names = ("mutually_exclusive", "required_together", "required_one_of", "required_if", "required_by")
        return {name: getattr(self, name) for name in names}

    def secrets(self, params: Mapping[str, Any]) -> set[str]:
        return {*no_log_values(self.options, params), *self.more_secrets(params)} - {""}

    def shown(self, params: Mapping[str, Any]) -> dict[str, Any]:
        return {name: WHOLE_VALUE_MASK if value and name in self.unshown else value for name, value in params.items()}


def hide(module: AnsibleModule, secrets: Iterable[str]) -> None:
    """Have Ansible treat these as it treats the values of `no_log` options."""
    module.no_log_values.update(filter(None, secrets))
    if register_secrets:
        register_secrets(module.no_log_values)


class DiscreetModule(AnsibleModule):
    """Masks secrets from the start: the constructor already logs the arguments, and may fail showing them."""

    def __init__(self, *args: Any, spec: Spec | None = None, **kwargs: Any) -> None:
        self._spec = spec or Spec({})
        super().__init__(*args, **kwargs)
        self._scrubbed(None)

    def _scrubbed(self, value: Any) -> Any:
        hide(self, self._spec.secrets(getattr(self, "params", None) or {}))
        return scrub(value, self.no_log_values)

    def _with_invocation(self, result: Result) -> Result:
        if not self._spec.unshown:
            return result
        return {**result, "invocation": {"module_args": self._spec.shown(self.params)}}

    def log(self, msg: str, log_args: dict[str, Any] | None = None) -> None:
        if log_args and self._spec.unshown:
            log_args = self._spec.shown(log_args)
            msg = "Invoked with " + " ".join(f"{name}={value}" for name, value in log_args.items())
        super().log(self._scrubbed(msg), self._scrubbed(log_args))

    def exit_json(self, **kwargs: Any) -> None:
        super().exit_json(**self._with_invocation(kwargs))

    def fail_json(self, msg: str, **kwargs: Any) -> None:
        super().fail_json(msg=self._scrubbed(msg), **self._with_invocation(kwargs))


def outcome(run: Callable[[Any], Result], module: Module, secrets: set[str]) -> Result:
    """Run a module's function and return the task's result, scrubbed. A failure has `failed` and `msg`."""
    try:
        result = run(module)
    except CoreException as error:
        result = {"changed": False, **without_secret_values(error.fields), "failed": True, "msg": str(error)}
    except Exception as error:
        message = f"Unexpected failure in {COLLECTION}: {type(error).__name__}: {error}"
        result = {"changed": False, "failed": True, "msg": message, "exception": traceback.format_exc()}
    for warning in result.pop("warnings", ()):
        module.warn(scrub(warning, secrets))
    scrubbed: Result = scrub(result, secrets)
    return scrubbed


def execute(spec: Spec, run: Callable[[Any], Result]) -> None:
    """Be the `main` of a module on the ordinary path."""
    module = DiscreetModule(spec.options, supports_check_mode=True, spec=spec, **spec.constraints)
    result = outcome(run, module, spec.secrets(module.params))
    if result.get("failed"):
        module.fail_json(**result)
    module.exit_json(**result)
