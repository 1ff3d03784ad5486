"""Public: a connection, with the kubernetes package's dynamic client on demand."""

from __future__ import annotations

import atexit
import functools
import shutil
import sys
import tempfile
import warnings
from typing import Any

from .._apply.upsert import upsert
from .._apply.write_options import WriteOptions
from .._cluster import dynamic as _dynamic
from .._cluster.auth.connection import Connection
from .._cluster.client.api import Api
from .._cluster.client.discovery import KindNotFound
from .._cluster.client.errors import as_public_error
from .._runtime.data import Object


def get_api_client(module: Any = None, **kwargs: Any) -> K8SClient:
    """Connect as the module's options, the keywords and the environment say, in that order."""
    if module is None:
        api = Api.open(Connection.of(kwargs), _scratch, warnings.warn)
    elif all(hasattr(module, name) for name in ("check_mode", "tmpdir", "warn", "deprecate")):
        api = Api.of(module, kwargs)
    else:
        # Some callers pass a stand-in for a module, which has little more than params.
        warn = getattr(module, "warn", warnings.warn)
        dry_run = bool(getattr(module, "server_side_dry_run", False) or getattr(module, "check_mode", False))
        api = Api.open(Connection.of(module.params, kwargs), _scratch, warn, dry_run)
    client = K8SClient(None, None, api.dry_run)
    client.api = api
    return client


def _scratch() -> str:
    """Make a private directory for a caller without a module. It is not reused: Mitogen removes it after each task."""
    # A worker may end without running atexit. The controller's own directory is removed in any case.
    directory = tempfile.mkdtemp(dir=getattr(sys.modules.get("ansible.constants"), "DEFAULT_LOCAL_TMP", None))
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return directory


class K8SClient:
    def __init__(self, configuration: Any, client: Any, dry_run: bool = False) -> None:
        if configuration is not None:
            self.configuration = configuration
        if client is not None:
            self.client = client
        self.dry_run = dry_run

    @functools.cached_property
    def api(self) -> Api:
        """Not public: what this collection's own code sends its requests through."""
        return Api.open(_dynamic.connection_from(self.configuration), _scratch, warnings.warn, self.dry_run)

    @functools.cached_property
    def configuration(self) -> Any:
        return _dynamic.configuration_of(self.api.transport)

    @functools.cached_property
    def client(self) -> Any:
        transport = self.api.transport
        return _dynamic.dynamic_client(transport, self.configuration, tempfile.mkdtemp(dir=transport.scratch()))

    @property
    def resources(self) -> Any:
        return self.client.resources

    def resource(self, kind: str, api_version: str) -> Any:
        client = self.client
        from kubernetes.dynamic.exceptions import ResourceNotFoundError, ResourceNotUniqueError

        try:
            with as_public_error():
                return _dynamic.library_resource(self.api.discovery.find(kind, api_version), client)
        except KindNotFound as error:
            raise (ResourceNotUniqueError if error.ambiguous else ResourceNotFoundError)(str(error)) from error

    def get(self, resource: Any, **params: Any) -> Any:
        return resource.get(**params)

    def create(self, resource: Any, definition: Object, **params: Any) -> Any:
        return resource.create(definition, **self._writing(params))

    def patch(self, resource: Any, definition: Object, **params: Any) -> Any:
        return resource.patch(definition, **self._writing(params))

    def replace(self, resource: Any, definition: Object, **params: Any) -> Any:
        return resource.replace(definition, **self._writing(params))

    def delete(self, resource: Any, **params: Any) -> Any:
        if self.dry_run and params.get("body"):  # With a body, the server ignores the query parameter.
            params["body"] = {**params["body"], "dryRun": ["All"]}
        return resource.delete(**self._writing(params))

    def apply(self, resource: Any, definition: Object, namespace: str | None, **params: Any) -> Any:
        """Apply on the client's side, or with `server_side={"field_manager": ...}` on the server's."""
        from kubernetes.dynamic import ResourceInstance

        api, metadata = self.api, definition["metadata"]
        ref = api.ref(_dynamic.our_resource(resource), metadata.get("namespace") or namespace, metadata.get("name"))
        options = WriteOptions.of({"apply": True, "server_side_apply": params.get("server_side")})
        with as_public_error():
            change = upsert(api, ref, definition, options)
        return ResourceInstance(self.client, change and change.after)

    def _writing(self, params: dict[str, Any]) -> dict[str, Any]:
        return {**params, "dry_run": "All"} if self.dry_run else params
