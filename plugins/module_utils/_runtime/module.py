"""What a module is: a `Spec`, and a function `run` from a `Module` to a result. Also the one way out of it."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
import traceback
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.parsing.convert_bool import boolean

from . import bytecode
from .errors import CoreException
from .masking.credentials import WHOLE_VALUE_MASK, connection_secrets, no_log_values, scrub, scrub_messages
from .masking.results import TREATMENT, findable, guarded
from .progress import PIPE, Show, reporting, show_through_pipe
from .signals import ModuleInterrupted, cleanup_before_signals

COLLECTION = "kubernetes.core"
# The environment variable in which the action names the archive that it has sent for `remote_src: false`.
SHIPPED_FILES = "_KUBERNETES_CORE_SHIPPED_FILES"

# Options that hold a Secret's values if they, or the task's `kind`, name that kind.
_DOCUMENT_OPTIONS = ("resource_definition", "definition", "inline", "patch", "patches")
_SECRET_KIND = re.compile(r"\bSecret(List)?\b|^(?i:secrets?)$")

Warn = Callable[[str], None]
Result = dict[str, Any]
# A task's options as Ansible hands them over. Only an `of` constructor reads them.
Params = Mapping[str, Any]
Options = dict[str, dict[str, Any]]


class Module(Protocol):
    """The part of AnsibleModule that `run` may use, since it is all that the fast path provides."""

    params: dict[str, Any]
    check_mode: bool
    _diff: bool
    # Add the plain values that the result or a failure may hold outside a Secret object, as soon as they are known.
    result_secrets: set[str]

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
        unshown = set(self.unshown)
        if any(_SECRET_KIND.search(str(params.get(name))) for name in ("kind", *_DOCUMENT_OPTIONS)):
            unshown.update(_DOCUMENT_OPTIONS)
        return {name: WHOLE_VALUE_MASK if value and name in unshown else value for name, value in params.items()}

    def masked_arguments(self, params: Mapping[str, Any], secrets: Collection[str]) -> dict[str, Any]:
        """Return the arguments as `invocation` may show them."""
        masked: dict[str, Any] = scrub(self.shown(params), secrets, numbers=True)
        return masked


def as_boolean(name: str, value: object) -> bool:
    """Read a setting that no Spec has converted."""
    try:
        return bool(boolean(value))
    except TypeError:
        raise CoreException(f"{name} must be true or false, not {value!r}") from None


class MaskingModule(AnsibleModule):
    """Masks every credential in messages, the log and `invocation`. In returned data, Ansible masks `no_log` values.

    It does so from the start: the constructor already logs the arguments, and may fail showing them.
    """

    params: dict[str, Any]
    _spec = Spec({})
    _known_secrets: frozenset[str] = frozenset()

    def __init__(self, *args: Any, spec: Spec | None = None, **kwargs: Any) -> None:
        if spec:
            self._spec = spec
        self.result_secrets: set[str] = set()
        super().__init__(*args, **kwargs)
        self._secrets()

    def log(self, msg: str, log_args: dict[str, Any] | None = None) -> None:
        if log_args and (shown := self._spec.shown(log_args)) != log_args:
            log_args = shown
            msg = "Invoked with " + " ".join(f"{name}={value}" for name, value in log_args.items())
        super().log(scrub(msg, self._secrets()), scrub(log_args, self._secrets()))

    def warn(self, warning: str, **kwargs: Any) -> None:
        super().warn(scrub(warning, self._secrets()), **kwargs)

    def exit_json(self, **kwargs: Any) -> None:
        result = scrub_messages(kwargs, self._secrets())
        with self._params_masked():
            super().exit_json(**result)

    def fail_json(self, msg: object, **kwargs: Any) -> None:
        message = str(msg) if isinstance(msg, BaseException) else msg
        result = scrub_messages({**kwargs, "failed": True, "msg": message}, self._secrets())
        del result["failed"]
        with self._params_masked():
            super().fail_json(**result)

    def _secrets(self) -> frozenset[str]:
        """Return all that were ever among the arguments, which the module's own code may change."""
        self._known_secrets |= self._spec.secrets(getattr(self, "params", {}))
        self._known_secrets |= getattr(self, "no_log_values", set())
        return self._known_secrets

    @contextlib.contextmanager
    def _params_masked(self) -> Iterator[None]:
        """Ansible builds `invocation` from `params`, on the versions and with the settings that have one."""
        params = getattr(self, "params", {})
        self.params = self._spec.masked_arguments(params, self._secrets() | findable(self.result_secrets))
        try:
            yield
        finally:
            self.params = params


def outcome(
    run: Callable[[Any], Result], module: Module, show: Show | None = None, credentials: Collection[str] = ()
) -> Result:
    """Run a module's function and return the result, with credentials not yet masked. A failure has `failed`."""
    try:
        with reporting(show, lambda text: scrub(text, {*credentials, *findable(tuple(module.result_secrets))})):
            result = run(module)
    except CoreException as error:
        result = {"changed": False, **_http_status(error), **error.fields, "failed": True, "msg": str(error)}
    except Exception as error:
        message = f"Unexpected failure in {COLLECTION}: {type(error).__name__}: {error}"
        result = {"changed": False, "failed": True, "msg": message, "exception": traceback.format_exc()}
    for warning in result.pop("warnings", ()):
        module.warn(warning)
    return guarded(result, module.result_secrets, os.environ.get(TREATMENT))


def _http_status(error: BaseException | None) -> Result:
    """Return the key `error` of a refused request, however its failure has been reworded since."""
    while isinstance(error, CoreException):
        if "error" in error.fields:
            return {"error": error.fields["error"]}
        error = error.__cause__
    return {}


def _with_shipped_files(run: Callable[[Any], Result]) -> Callable[[Any], Result]:
    """Unpack the files that the action has sent from the controller, and point the options at them."""

    def unpack_and_run(module: Module) -> Result:
        archive = os.environ[SHIPPED_FILES]
        with tempfile.TemporaryDirectory(dir=module.tmpdir) as root:
            with zipfile.ZipFile(archive) as files:
                files.extractall(root)
            # The action removes it too, unless it is killed. After become, it may belong to another user.
            with contextlib.suppress(OSError):
                os.remove(archive)
            module.params = _replaced(module.params, archive, root)
            return run(module)

    return unpack_and_run


def _replaced(value: Any, old: str, new: str) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, old, new) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, old, new) for item in value]
    return value.replace(old, new) if isinstance(value, str) else value


def execute(spec: Spec, run: Callable[[Any], Result]) -> None:
    """Be the `main` of a module on the ordinary path."""
    module = MaskingModule(spec.options, supports_check_mode=True, spec=spec, **spec.constraints)
    if SHIPPED_FILES in os.environ:
        run = _with_shipped_files(run)
    show = show_through_pipe if PIPE in os.environ else None
    with cleanup_before_signals(ModuleInterrupted):
        try:
            result = outcome(run, module, show, spec.secrets(module.params))
        except ModuleInterrupted:
            # Ansible removes it at exit, which a process that ends by a signal does not reach.
            shutil.rmtree(module.tmpdir, ignore_errors=True)
            raise
    if not module.check_mode:
        bytecode.save()
    if result.get("failed"):
        module.fail_json(**result)
    module.exit_json(**result)
