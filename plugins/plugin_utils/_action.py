"""The action behind the modules: finds files, renders templates, and chooses the path on which the module runs."""

from __future__ import annotations

import contextlib
import gc
import sys
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any, ClassVar

from ansible import constants
from ansible.module_utils import basic
from ansible.module_utils.compat.version import LooseVersion
from ansible.plugins.action import ActionBase
from ansible.release import __version__ as core_version
from ansible.utils.display import Display

from ..module_utils._runtime import ALLOCATIONS_PER_COLLECTION
from ..module_utils._runtime.errors import CoreException
from ..module_utils._runtime.masking.results import TREATMENT, guarded
from ..module_utils._runtime.module import COLLECTION, SHIPPED_FILES, Result, as_boolean
from ..module_utils._runtime.progress import Show
from ..module_utils._runtime.signals import cleanup_before_signals
from ._controller_files import ControllerFiles, ShippedFiles
from ._eligibility import changes_user, is_local, reason_for_ordinary_path
from ._file_options import KUBECONFIG, FileOptions, is_recursive
from ._progress import printer, relayed
from ._run_directory import remove_on_signals, run_store
from ._secret_output import SecretOutput
from ._templates import find_templates, render_documents
from ._worker import Declined, preload, run_in_worker

# The second is a module of community.okd, which redirects its action here.
_MODULES_WITH_TEMPLATE = ("k8s", "openshift_adm_groups_sync")
_API_KEY_VARIABLE = "K8S_AUTH_API_KEY"
_DIFF_FORMAT = "kubernetes_core_diff_format"
_DOCUMENT_OPTIONS = ("resource_definition", "definition", "inline", "src")
# From ansible-core 2.19, a template lookup that renders to nothing gives null.
EMPTY_NAME_OR_DOCUMENTS = dict.fromkeys(("name", *_DOCUMENT_OPTIONS), "")
_INVOCATION_IS_OPTIONAL = LooseVersion(core_version) >= LooseVersion("2.21")


class ModuleAction(ActionBase):
    """Runs the module that the task names, which is another collection's where that redirects its action here."""

    # The module that may run inside the worker. The parent process imports it once, with the action.
    module: ModuleType
    libraries: ClassVar[tuple[str, ...]] = ("urllib3", "pyyaml")
    # The options that name files, which are searched for and decrypted when the connection is local.
    file_options: ClassVar[FileOptions] = KUBECONFIG
    # Further options that name files, which `remote_src: false` takes from the controller on any connection.
    source_options: ClassVar[FileOptions] = {}
    # Whether those are treated as `file_options` when `remote_src` is not set.
    searches_sources_by_default = True
    # For options that narrow a write: what the module gets if the task gives null or nothing in a list.
    # It could not tell those from an option that is left out, and would then write to every object.
    empty_targets: ClassVar[Mapping[str, object]] = {}

    _supports_async = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        preload(cls.libraries)
        remove_on_signals()
        # ansible-lint takes the action's file for the module, and checks a task's arguments by calling its `main`.
        if file := sys.modules.get(cls.__module__):
            vars(file).setdefault("main", cls._check_arguments_for_lint)

    @classmethod
    def _check_arguments_for_lint(cls) -> None:
        """Never run the module. Only the linter knows whether the task names ours, or one that redirects here."""
        named = str(sys._getframe(1).f_locals.get("module_name"))
        if named.rpartition(".")[2] == cls.module.__name__.rpartition(".")[2]:
            basic.AnsibleModule(cls.module.SPEC.options, supports_check_mode=True, **cls.module.SPEC.constraints)

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        # The garbage collector would walk all that the worker has inherited from its parent, and so copy those pages.
        gc.freeze()
        gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
        super().run(tmp, task_vars)
        self._warnings: list[str] = []
        files = ControllerFiles(self._loader, self._find_needle, self._warnings.append)
        self._output = SecretOutput(self._task)
        treatment = {TREATMENT: self._output.treatment} if self._output.treatment else {}
        try:
            with cleanup_before_signals(), self._added_environment(treatment):
                result = self._prepare_and_run(dict(self._task.args), task_vars or {}, files)
        except CoreException as error:
            result = {"changed": False, "failed": True, "msg": str(error)}
        if self._warnings:
            result["warnings"] = [*self._warnings, *result.get("warnings", ())]
        # A module that runs on, as a background job or after a timeout, keeps its files until the run ends.
        if not self._task.async_val:
            files.remove_copies()
        return self._output.protect(result)

    def _prepare_and_run(self, args: dict[str, Any], variables: dict[str, Any], files: ControllerFiles) -> Result:
        if args.get("template"):
            self._render_template(args, variables, files)
            # With prune, the module has to refuse an empty input.
            if not args["definition"] and not args.get("prune"):
                return {"changed": False}
        elif "template" in args and self._takes_template and args.keys().isdisjoint(_DOCUMENT_OPTIONS):
            # An empty template counts as an empty definition. Beside a definition, the module refuses it.
            del args["template"]
            args["definition"] = ""
        for name, empty in self.empty_targets.items():
            if name in args and args[name] in (None, []):
                args[name] = empty
        if _DIFF_FORMAT in variables and args.get("diff_format") is None and self._has_option("diff_format"):
            args["diff_format"] = self._templar.template(variables[_DIFF_FORMAT])
        is_on_controller = is_local(self._connection)
        if is_on_controller:
            _resolve(self.file_options, files, args)
        remote_src = None
        if args.get("remote_src") is not None and self._has_option("remote_src"):
            remote_src = as_boolean("remote_src", args["remote_src"])
        if remote_src is False and not self._shares_our_files:
            return self._run_with_shipped_files(args, variables)
        if remote_src is False or (remote_src is None and is_on_controller and self.searches_sources_by_default):
            _resolve(self.source_options, files, args)
        store = run_store(variables, self._templar.template).as_environment() if self._shares_our_files else {}
        with self._added_environment(store):
            try:
                return self._run_in_worker(args, variables)
            except Declined as reason:
                Display().vvv(f"{COLLECTION}: taking the ordinary path, because {reason}")
            return self._run_as_process(args, variables)

    def _run_with_shipped_files(self, args: dict[str, Any], variables: dict[str, Any]) -> Result:
        shell = self._connection._shell

        def remote_archive() -> str:
            return str(shell.join_path(shell.tmpdir or self._make_tmp_path(), "controller-files.zip"))

        files = ShippedFiles(self._loader, self._find_needle, self._warnings.append, remote_archive)
        environment = {}
        try:
            _resolve(self.source_options, files, args)
            if archive := files.archive():
                environment[SHIPPED_FILES] = self._transfer_file(archive, remote_archive())
                self._fixup_perms2([shell.tmpdir, remote_archive()], execute=True)
        except BaseException:
            self._remove_tmp_path(shell.tmpdir)
            raise
        finally:
            files.remove_copies()
        with self._added_environment(environment):
            return self._run_as_process(args, variables)

    @property
    def _takes_template(self) -> bool:
        return self._task.action.rpartition(".")[2] in _MODULES_WITH_TEMPLATE

    @property
    def _becomes(self) -> bool:
        return changes_user(self._connection, self._get_remote_user(), self.get_become_option("become_user"))

    @property
    def _shares_our_files(self) -> bool:
        """Whether the module can read the controller's private files."""
        return is_local(self._connection) and not self._becomes

    @contextlib.contextmanager
    def _added_environment(self, added: Mapping[str, str]) -> Iterator[None]:
        """Pass values to the module that are not options. Retries reuse the task, so it is restored afterwards."""
        own = self._task.environment
        self._task.environment = [*(own if isinstance(own, list) else [own]), added]
        try:
            yield
        finally:
            self._task.environment = own

    def _render_template(self, args: dict[str, Any], variables: Mapping[str, Any], files: ControllerFiles) -> None:
        """Replace `template` by a `definition` that lists its documents."""
        if not self._takes_template:
            raise CoreException("'template' is only a supported parameter for the 'k8s' module.")
        for other in _DOCUMENT_OPTIONS:
            if args.pop(other, None) is not None:
                raise CoreException(f"parameters are mutually exclusive: template|{other}")
        templates = find_templates(args.pop("template"), files, is_recursive(args))
        args["definition"] = render_documents(templates, self._templar, variables, files)
        if any(template.from_directory for template in templates) and self._has_option("in_stages"):
            args["in_stages"] = True

    def _has_option(self, name: str) -> bool:
        return name in self.module.SPEC.options and self._task_names_our_module()

    def _run_as_process(self, args: dict[str, Any], variables: dict[str, Any]) -> Result:
        wrap_async = self._task.async_val and not self._connection.has_native_async
        args, blanked = self._with_api_key_as_option(args)
        try:
            pipe = relayed(self._progress_printer(variables))
            with self._output.quiet(self._connection), pipe as named, self._added_environment({**blanked, **named}):
                result: Result = self._execute_module(module_args=args, task_vars=variables, wrap_async=wrap_async)
        finally:
            if not wrap_async:
                self._remove_tmp_path(self._connection._shell.tmpdir)
        if wrap_async and not result.get("failed"):
            self._output.protect_background_job(args)
        # Our own modules have guarded their results.
        return result if self._task_names_our_module() else guarded(result, (), self._output.treatment)

    def _progress_printer(self, variables: Mapping[str, Any]) -> Show | None:
        is_in_sight = is_local(self._connection) and not (self._task.async_val or self._task.no_log)
        return printer(str(variables.get("inventory_hostname"))) if is_in_sight else None

    def _with_api_key_as_option(self, args: dict[str, Any]) -> tuple[dict[str, Any], dict[str, str]]:
        """Ansible puts a task's environment on the module's command line, which it prints at -vvv."""
        key = self._task_environment().get(_API_KEY_VARIABLE)
        if not key or not self._has_option("api_key"):
            return args, {}
        return {**args, "api_key": args.get("api_key") or key}, {_API_KEY_VARIABLE: ""}

    def _task_environment(self) -> dict[str, str]:
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        return {str(name): str(value) for name, value in environment.items()}

    def _run_in_worker(self, args: dict[str, Any], variables: dict[str, Any]) -> Result:
        if not self._task_names_our_module():
            raise Declined("the module is another collection's")
        environment = self._task_environment()
        libraries = list(self.libraries)
        if args.get("validate") is not None:
            libraries.append("kubernetes-validate")
        host_variables = variables.get("ansible_delegated_vars", {}).get(self._task.delegate_to, variables)
        reason = reason_for_ordinary_path(
            self._task, self._connection, self._becomes, host_variables, self._templar.template, environment, libraries
        )
        if reason:
            raise Declined(reason)
        return run_in_worker(
            self.module,
            self._task,
            args,
            environment=environment,
            directory=self._loader.get_basedir(),
            with_invocation=_wants_invocation(variables),
            show=self._progress_printer(variables),
        )

    def _task_names_our_module(self) -> bool:
        ours = f"{COLLECTION}.{self.module.__name__.rpartition('.')[2]}"
        if self._task.action == ours:
            return True
        loader = self._shared_loader_obj.module_loader
        found = loader.find_plugin_with_context(self._task.action, collection_list=self._task.collections)
        return bool(found.resolved_fqcn == ours)


def _resolve(options: FileOptions, files: ControllerFiles, args: dict[str, Any]) -> None:
    for name, resolve in options.items():
        if args.get(name):
            args[name] = resolve(files, args[name], args)


def _wants_invocation(variables: Mapping[str, Any]) -> bool:
    if not _INVOCATION_IS_OPTIONAL:
        return True
    return bool(constants.config.get_config_value("INJECT_INVOCATION", variables=variables))
