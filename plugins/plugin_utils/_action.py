"""The action behind the modules: finds files, renders templates, and chooses the path on which the module runs."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Mapping
from types import ModuleType
from typing import Any, ClassVar

from ansible import constants
from ansible.errors import AnsibleError
from ansible.parsing.vault import is_encrypted_file
from ansible.plugins.action import ActionBase
from ansible.release import __version__ as core_version
from ansible.utils.display import Display

from ..module_utils._errors import CoreException
from ..module_utils._module import COLLECTION, Result
from ..module_utils._sources import is_url, manifest_files
from ..module_utils.version import LooseVersion
from ._eligibility import obstacle
from ._preload import preload
from ._templates import render_documents
from ._worker import Declined, run_in_worker

_TAKE_TEMPLATES = {
    *(f"{prefix}k8s" for prefix in ("", "kubernetes.core.", "community.kubernetes.")),
    *(
        f"{prefix}{name}"
        for prefix in ("", "community.okd.", "redhat.openshift.")
        for name in ("k8s", "openshift_adm_groups_sync")
    ),
}
_INVOCATION_IS_OPTIONAL = LooseVersion(core_version) >= LooseVersion("2.21")


class ModuleAction(ActionBase):
    """Runs the module that the task names, which is another collection's where that redirects its action here."""

    # The module that may run inside the worker. The parent process imports it once, with the action.
    module: ModuleType
    libraries: ClassVar[tuple[str, ...]] = ("kubernetes", "pyyaml")

    _supports_async = True
    _private: str | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        preload(cls.libraries)

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> Result:
        super().run(tmp, task_vars)
        variables = task_vars or {}
        args = dict(self._task.args)
        try:
            if args.get("template") is not None and not self._render_template(args, variables):
                return {"changed": False}
            self.prepare(args)
            return self._run_module(args, variables)
        except CoreException as error:
            return {"changed": False, "failed": True, "msg": str(error)}
        finally:
            # A background job still needs its files; they go with the rest of the run's.
            if self._private and not self._task.async_val:
                shutil.rmtree(self._private, ignore_errors=True)
                self._private = None

    @property
    def is_local(self) -> bool:
        return bool(self._connection.transport == "local")

    def prepare(self, args: dict[str, Any]) -> None:
        """Turn the names of files on the controller into paths that the module can read."""
        for name in ("kubeconfig", "kubeconfig_path"):
            kubeconfig = args.get(name)
            if kubeconfig is not None and not isinstance(kubeconfig, (str, Mapping)):
                raise CoreException(
                    "Error while reading kubeconfig parameter - "
                    f"a string or dict expected, but got {type(kubeconfig)} instead"
                )
            if self.is_local and kubeconfig and isinstance(kubeconfig, str):
                parts = filter(None, kubeconfig.split(os.pathsep))
                args[name] = os.pathsep.join(self.decrypted(self.find("files", part)) for part in parts)
        if self.is_local and args.get("src") and not is_url(str(args["src"])):
            args["src"] = self._decrypted_source(self.find("files", str(args["src"])), bool(args.get("recursive")))
        if self.is_local and args.get("local_path") and (args.get("state") or "to_pod") == "to_pod":
            args["local_path"] = self._find_local_path(str(args["local_path"]))

    def find(self, subdirectory: str, name: str) -> str:
        try:
            return str(self._find_needle(subdirectory, name))
        except AnsibleError as error:
            raise CoreException(error) from error

    def decrypted(self, path: str) -> str:
        """Return the path itself, or that of a private decrypted copy with the same base name."""
        if not _is_vaulted(path):
            return path
        try:
            plain = self._loader.get_real_file(path)
        except AnsibleError as error:
            raise CoreException(f"Could not decrypt {path}: {error}") from error
        try:
            return str(shutil.copy(plain, f"{tempfile.mkdtemp(dir=self.private_directory())}/{os.path.basename(path)}"))
        finally:
            self._loader.cleanup_tmp_file(plain)

    def private_directory(self) -> str:
        # Under the controller's own, which is removed even when this worker is killed.
        self._private = self._private or tempfile.mkdtemp(dir=constants.DEFAULT_LOCAL_TMP)
        return self._private

    def _decrypted_source(self, path: str, recursive: bool) -> str:
        if not os.path.isdir(path):
            return self.decrypted(path)
        files = manifest_files(path, recursive)
        if not any(map(_is_vaulted, files)):
            return path
        mirror = tempfile.mkdtemp(dir=self.private_directory())
        for file in files:
            link = os.path.join(mirror, os.path.relpath(file, path))
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(self.decrypted(file), link)
        return mirror

    def _find_local_path(self, given: str) -> str:
        if os.path.exists(given):
            # The module runs in the playbook's directory, where the same name may be another file.
            from_module = os.path.join(self._loader.get_basedir(), given)
            if os.path.exists(from_module):
                return given
            found = os.path.abspath(given)
        else:
            try:
                found = self.find("files", given)
            except CoreException:
                raise CoreException(f"{given} does not exist in local filesystem") from None
        return os.path.join(found, "") if given.endswith("/") else found

    def _render_template(self, args: dict[str, Any], variables: Mapping[str, Any]) -> bool:
        """Replace `template` by its documents. Return whether there is anything for the module to do."""
        if self._task.action not in _TAKE_TEMPLATES:
            raise CoreException("'template' is only a supported parameter for the 'k8s' module.")
        for rival in ("resource_definition", "definition", "inline", "src"):
            if args.get(rival) is not None:
                raise CoreException(f"parameters are mutually exclusive: template|{rival}")
            args.pop(rival, None)

        def locate(name: str) -> tuple[str, str]:
            path = self.find("templates", name)
            return path, self.decrypted(path)

        args["definition"] = render_documents(args.pop("template"), self._templar, variables, locate)
        # With prune, the module has to refuse an empty input.
        return bool(args["definition"] or args.get("prune"))

    def _run_module(self, args: dict[str, Any], variables: dict[str, Any]) -> Result:
        try:
            return self._run_in_worker(args, variables)
        except Declined as reason:
            Display().vvv(f"{COLLECTION}: taking the ordinary path, because {reason}")
        wrap_async = self._task.async_val and not self._connection.has_native_async
        try:
            # A module outlives its task's timeout. With its private files in this directory, they go with the task.
            if self._task.timeout and not wrap_async and not self._connection._shell.tmpdir:
                self._make_tmp_path()
            result: Result = self._execute_module(module_args=args, task_vars=variables, wrap_async=wrap_async)
            return result
        finally:
            if not wrap_async:
                self._remove_tmp_path(self._connection._shell.tmpdir)

    def _run_in_worker(self, args: dict[str, Any], variables: dict[str, Any]) -> Result:
        if not self._task_names_our_module():
            raise Declined("the module is another collection's")
        environment: dict[str, Any] = {}
        self._compute_environment_string(environment)
        delegate = self._task.delegate_to
        host_variables = variables.get("ansible_delegated_vars", {}).get(delegate, variables) if delegate else variables
        libraries = (*self.libraries, "kubernetes-validate") if args.get("validate") is not None else self.libraries
        reason = obstacle(self._task, self._connection, host_variables, self._templar.template, environment, libraries)
        if reason:
            raise Declined(reason)
        return run_in_worker(
            self.module,
            self._task,
            args,
            environment={str(name): str(value) for name, value in environment.items()},
            directory=self._loader.get_basedir(),
            tmpdir=self.private_directory,
            with_invocation=not _INVOCATION_IS_OPTIONAL
            or constants.config.get_config_value("INJECT_INVOCATION", variables=variables),
        )

    def _task_names_our_module(self) -> bool:
        ours = f"{COLLECTION}.{self.module.__name__.rpartition('.')[2]}"
        if self._task.action == ours:
            return True
        loader = self._shared_loader_obj.module_loader
        found = loader.find_plugin_with_context(self._task.action, collection_list=self._task.collections)
        return bool(found.resolved_fqcn == ours)


def _is_vaulted(path: str) -> bool:
    # Reading from a pipe, such as a shell's process substitution, would use up its content.
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    with open(path, "rb") as file:
        return bool(is_encrypted_file(file, count=64))
