"""The kubernetes package's own objects, for other collections. Their requests go through our transport.

Only this file and the public classes import that package, and only when they are used.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from .._runtime.data import dig
from .._runtime.errors import CoreException
from .._runtime.libraries import installed_version, require
from .auth.connection import Connection
from .auth.credentials import Credential, CredentialCache
from .auth.tls import Pem
from .client.discovery import Resource
from .client.errors import RequestError
from .client.request import Message
from .client.transport import Transport

_IDENTITY_HEADERS = ("authorization", "user-agent")


def configuration_of(transport: Transport) -> Any:
    require("kubernetes", "24.2.0", reason="for its Configuration and DynamicClient")
    from kubernetes.client import Configuration

    connection, credential = transport.connection, transport.credential()
    holder = credential if credential.certificate else connection
    configuration = Configuration()
    configuration.host = connection.host
    configuration.verify_ssl = connection.verify
    configuration.tls_server_name = connection.server_name
    configuration.username, configuration.password = connection.username, connection.password
    configuration.proxy, configuration.proxy_headers = connection.proxy, dict(connection.proxy_headers) or None
    configuration.api_key = {"authorization": credential.authorization} if credential.authorization else {}
    configuration.ssl_ca_cert = connection.authority and connection.authority.as_file(transport.scratch)
    configuration.cert_file = holder.certificate and holder.certificate.as_file(transport.scratch)
    configuration.key_file = holder.key and holder.key.as_file(transport.scratch)
    return configuration


def connection_from(configuration: Any) -> Connection:
    """Read a configuration that a caller has made itself."""
    return Connection(
        host=configuration.host,
        credentials=CredentialCache(lambda: Credential(dig(configuration.auth_settings(), "BearerToken", "value"))),
        verify=configuration.verify_ssl,
        authority=_pem(configuration.ssl_ca_cert),
        certificate=_pem(configuration.cert_file),
        key=_pem(configuration.key_file),
        server_name=getattr(configuration, "tls_server_name", None),
        proxy=configuration.proxy,
        proxy_headers=configuration.proxy_headers or {},
    )


def _pem(path: str | None) -> Pem | None:
    return Pem(path) if path else None


def dynamic_client(transport: Transport, configuration: Any, cache_directory: str) -> Any:
    from kubernetes.client import ApiClient
    from kubernetes.dynamic import DynamicClient

    api_client = ApiClient(configuration)
    # Otherwise the package would send requests itself, without impersonation, and so as another user.
    if not hasattr(getattr(api_client, "rest_client", None), "pool_manager"):
        raise CoreException(
            f"version {installed_version('kubernetes')} of the kubernetes package is not supported for DynamicClient: "
            "its ApiClient has no rest_client.pool_manager"
        )
    api_client.rest_client.pool_manager = _RoutedPool(transport)
    return DynamicClient(api_client, cache_file=os.path.join(cache_directory, "discovery.json"))


class _RoutedPool:
    """Stands in for the package's urllib3 pool, the one place to intercept requests that all its versions have."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    def request(
        self,
        method: str,
        url: str,
        fields: Any = None,
        headers: Mapping[str, str] | None = None,
        body: str | bytes | None = None,
        preload_content: bool = True,
        **ignored: object,
    ) -> Any:
        parts = urlsplit(url.removeprefix(self._transport.connection.host))
        path = parts.path
        if {".", ".."} & set(unquote(path).split("/")):
            raise RequestError(f"invalid name in {path}: a name may not be '.' or '..'")
        query = "&".join(filter(None, (parts.query, urlencode(fields or {}))))
        target = f"{path}?{query}" if query else path
        endless = any(f"{flag}=true" in query.lower() for flag in ("watch", "follow"))
        message = Message(
            method,
            self._transport.connection.host + target,
            {name: value for name, value in (headers or {}).items() if name.lower() not in _IDENTITY_HEADERS},
            body.encode() if isinstance(body, str) else body,
            repeatable=method in ("GET", "HEAD"),
            stream=not preload_content,
            endless=endless,
        )
        return self._transport.exchange(message).response

    def clear(self) -> None:
        """The transport owns the connections."""


def library_resource(resource: Resource, client: Any) -> Any:
    from kubernetes.dynamic import Resource as LibraryResource

    return LibraryResource(
        prefix="apis" if resource.group else "api",
        group=resource.group,
        api_version=resource.api_version.rpartition("/")[2],
        kind=resource.kind,
        namespaced=resource.namespaced,
        verbs=list(resource.verbs),
        name=resource.plural,
        client=client,
        singularName=resource.singular,
        shortNames=list(resource.short_names),
        categories=list(resource.categories),
        subresources={
            name: {"kind": resource.kind, "name": f"{resource.plural}/{name}", "namespaced": resource.namespaced}
            for name in resource.subresources
        },
    )


def our_resource(resource: Any) -> Resource:
    return Resource(resource.group_version, resource.kind, resource.name, resource.namespaced)
