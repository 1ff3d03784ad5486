"""The kubernetes package's own objects, for other collections. Their requests go through our transport.

Only this file and the public classes import that package, and only when they are used.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

from .._data import dig
from ._credentials import Credentials, Proof
from ._discovery import Resource
from ._failures import RequestError
from ._settings import Settings
from ._tls import Pem
from ._transport import Message, Transport

_IDENTITY_HEADERS = ("authorization", "user-agent")


def configuration_of(transport: Transport) -> Any:
    from kubernetes.client import Configuration

    settings, proof = transport.settings, transport.proof()
    holder = proof if proof.certificate else settings
    configuration = Configuration()
    configuration.host = settings.host
    configuration.verify_ssl = settings.verify
    configuration.tls_server_name = settings.server_name
    configuration.username, configuration.password = settings.username, settings.password
    configuration.proxy, configuration.proxy_headers = settings.proxy, dict(settings.proxy_headers) or None
    configuration.api_key = {"authorization": proof.authorization} if proof.authorization else {}
    for name, pem in (("ssl_ca_cert", settings.authority), ("cert_file", holder.certificate), ("key_file", holder.key)):
        setattr(configuration, name, pem and pem.as_file(transport.scratch))
    return configuration


def settings_of(configuration: Any) -> Settings:
    """Read a configuration that a caller has made itself."""
    authority, certificate, key = (
        Pem(path) if path else None
        for path in (configuration.ssl_ca_cert, configuration.cert_file, configuration.key_file)
    )
    return Settings(
        host=configuration.host,
        credentials=Credentials(lambda: Proof(dig(configuration.auth_settings(), "BearerToken", "value"))),
        verify=configuration.verify_ssl,
        authority=authority,
        certificate=certificate,
        key=key,
        server_name=getattr(configuration, "tls_server_name", None),
        proxy=configuration.proxy,
        proxy_headers=configuration.proxy_headers or {},
    )


def dynamic_client(transport: Transport, configuration: Any, cache_directory: str) -> Any:
    from kubernetes.client import ApiClient
    from kubernetes.dynamic import DynamicClient

    api_client = ApiClient(configuration)
    api_client.rest_client.pool_manager = _RoutedPool(transport)
    return DynamicClient(api_client, cache_file=os.path.join(cache_directory, "discovery.json"))


class _RoutedPool:
    """Stands in for the package's urllib3 pool, the one seam that all its versions have."""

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
        target = url.removeprefix(self._transport.settings.host)
        path, query = urlsplit(target)[2:4]
        if {".", ".."} & set(unquote(path).split("/")):
            raise RequestError(f"invalid name in {path}: a name may not be '.' or '..'")
        query = "&".join(filter(None, (query, urlencode(fields or {}))))
        endless = any(f"{flag}=true" in query.lower() for flag in ("watch", "follow"))
        message = Message(
            method,
            f"{path}?{query}" if query else path,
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
