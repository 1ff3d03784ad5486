"""Options, environment and kubeconfig, resolved into what a connection needs."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlsplit

from ansible.module_utils.parsing.convert_bool import boolean

from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from ..._runtime.libraries import is_older, require
from ..._runtime.module import Warn
from ..._runtime.store import RunStore
from .credentials import (
    Credential,
    CredentialCache,
    Source,
    from_login,
    from_optional_plugin,
    from_provider,
    from_token,
    from_token_file,
    plugin_source,
)
from .kubeconfig.context import Context, in_cluster_context, select_context
from .kubeconfig.files import Entry, Kubeconfig, default_paths, join_paths, split_paths
from .options import CONNECTION_OPTIONS
from .proxy import choose_proxy, proxy_headers, unused_proxy_variable
from .tls import Pem

# Above the API server's own limit of 60 seconds, so that its answer arrives first.
DEFAULT_REQUEST_TIMEOUT = 70.0
_SECONDS = re.compile(r"\d+\.?\d*|\.\d+")


@dataclass(frozen=True, repr=False)
class Settings:
    host: str
    credentials: CredentialCache
    verify: bool = True
    authority: Pem | None = None
    certificate: Pem | None = None
    key: Pem | None = None
    server_name: str | None = None
    # Whether a certificate for the host's own name will do too.
    server_name_is_optional: bool = False
    username: str | None = None
    password: str | None = None
    proxy: str | None = None
    proxy_headers: Mapping[str, str] = field(default_factory=dict)
    # A variable such as HTTP_PROXY that is set but does not apply, for the message of a failed connection.
    unused_proxy_variable: str | None = None
    impersonation: tuple[tuple[str, str], ...] = ()
    request_timeout: float = DEFAULT_REQUEST_TIMEOUT
    # The namespace of objects that name none. Only use_context_namespace sets it.
    default_namespace: str | None = None
    retry_timeout: float = 0
    store: RunStore | None = None


def resolve_settings(*sources: Mapping[str, Any], warn: Warn, store: RunStore | None = None) -> Settings:
    """Take each option from the first source that has it, else from the environment, else from the kubeconfig."""
    options = given_options(*sources)
    _check_library(options, warn)
    try:
        return settings_in_context(options, _context(options), store or RunStore.from_environment(), warn)
    except (CoreException, ValueError) as error:
        raise CoreException(f"Could not create API client: {error}") from error


def given_options(*sources: Mapping[str, Any]) -> Object:
    return {name: _option(name, sources) for name in CONNECTION_OPTIONS}


def is_complete(options: Object) -> bool:
    """Return whether the options name a server and credentials, so that no kubeconfig is read."""
    credentials = (("api_key",), ("username", "password"), ("client_cert", "client_key"))
    return bool(options["host"]) and any(all(options[name] for name in names) for names in credentials)


def _option(name: str, sources: tuple[Mapping[str, Any], ...]) -> Any:
    spellings = (name, *CONNECTION_OPTIONS[name].get("aliases", ()))
    for source in sources:
        for spelling in spellings:
            value = _converted(name, source.get(spelling))
            if value is not None:
                return value
    return _from_environment(name, spellings)


def _from_environment(name: str, spellings: tuple[str, ...]) -> Any:
    option = CONNECTION_OPTIONS[name]
    if name == "use_context_namespace":
        return None
    if name == "proxy_headers":
        return {part: os.environ.get(f"K8S_AUTH_PROXY_HEADERS_{part.upper()}") for part in option["options"]}
    for spelling in spellings:
        text = os.environ.get(f"K8S_AUTH_{spelling.upper()}")
        if text and option["type"] == "bool":
            # Fewer words than Ansible knows: a variable that says `off` does not switch verification off.
            return text.lower() not in ("0", "false", "no")
        if text:
            return _converted(name, text)
    return None


def _converted(name: str, value: Any) -> Any:
    """Lookups, inventories and variables give text where a module's options have been converted already."""
    if not isinstance(value, str):
        return value
    kind = CONNECTION_OPTIONS[name]["type"]
    if kind == "bool":
        return _as_boolean(name, value)
    if kind == "list":
        return [item.strip() for item in value.split(",") if item.strip()]
    if kind == "path":
        return os.path.expanduser(value)
    return value


def _as_boolean(name: str, text: str) -> bool | None:
    if not text.strip():
        return None
    try:
        return bool(boolean(text))
    except TypeError:
        if name == "validate_certs":
            return True  # Only a clear "no" switches verification off.
        raise CoreException(f"{name} must be true or false, not {text!r}") from None


def _check_library(options: Object, warn: Warn) -> None:
    require("urllib3", "1.26")
    if not is_older("kubernetes", "24.2.0"):
        return
    warn("kubernetes<24.2.0 is not supported or tested. Some features may not work.")
    if isinstance(options["kubeconfig"], Mapping):
        require("kubernetes", "17.17.0", "to use in-memory config")
    if options["no_proxy"]:
        require("kubernetes", "19.15.0", "to use the no_proxy option")


def _context(options: Object) -> Context:
    # A variable that turned out empty must not send the task to whichever cluster is the current one.
    if options["host"] == "":
        raise CoreException("host is empty. Give it a value, or leave it out to take the kubeconfig's server.")
    if is_complete(options):
        return Context()
    if not options["kubeconfig"] and not options["context"] and (own := in_cluster_context()):
        return own
    if options["context"] == "":
        raise CoreException("context is empty. Give it a value, or leave it out to take the current context.")
    return select_context(_kubeconfig(options["kubeconfig"], options["context"]), options["context"])


def _kubeconfig(given: object, context: str | None) -> Kubeconfig:
    if isinstance(given, Mapping) and (given or context):
        return Kubeconfig.from_mapping(given)
    if given and not isinstance(given, (str, os.PathLike)):
        raise CoreException("kubeconfig must be a path or a mapping")
    paths = split_paths(str(given)) if given else default_paths(os.environ)
    kubeconfig = Kubeconfig.load(paths)
    if kubeconfig.is_empty:
        raise CoreException(f"Invalid kube-config file. No configuration found in {join_paths(paths)}.")
    return kubeconfig


def settings_in_context(options: Object, context: Context, store: RunStore | None, warn: Warn) -> Settings:
    cluster, user = context.cluster, context.user
    host = _address(options["host"] or cluster.values["server"])
    certificate = _client_pem(options["client_cert"], user, "client-certificate")
    if options["api_key"] and certificate and not options["client_cert"]:
        warn("The kubeconfig's client certificate is presented along with api_key, and the server prefers it.")
    username = options["username"] or user.values.get("username")
    password = options["password"] or user.values.get("password")
    login = f"{username}:{password}" if username and password and not certificate else None
    context_namespace = context.namespace or "default"
    proxy = choose_proxy(host, options["proxy"], options["no_proxy"], cluster.values.get("proxy-url"))
    return Settings(
        host=host,
        credentials=_credentials(options, context, host, login, certificate, store, warn),
        verify=_verify(options["validate_certs"], cluster),
        authority=_pem(options["ca_cert"], cluster, "certificate-authority"),
        certificate=certificate,
        key=_client_pem(options["client_key"], user, "client-key"),
        server_name=cluster.values.get("tls-server-name"),
        # With another host, client-go drops the kubeconfig's name and the kubernetes package keeps it.
        server_name_is_optional=bool(options["host"]),
        username=username,
        password=password,
        proxy=proxy,
        proxy_headers=proxy_headers(proxy, options["proxy_headers"]) if proxy else {},
        unused_proxy_variable=None if proxy else unused_proxy_variable(host, options["no_proxy"]),
        impersonation=tuple(_impersonation(options, user.values)),
        request_timeout=_request_timeout(options["request_timeout"]),
        default_namespace=context_namespace if options["use_context_namespace"] else None,
        retry_timeout=_retry_timeout(options["retry_timeout"]),
        store=store,
    )


def _pem(path: str | None, entry: Entry, key: str) -> Pem | None:
    return Pem(path) if path else Pem.from_entry(entry, key)


def _client_pem(path: str | None, user: Entry, key: str) -> Pem | None:
    """An empty option replaces the kubeconfig's value too, so that the task does not act as that user by mistake."""
    return None if path == "" else _pem(path, user, key)


def _verify(given: bool | None, cluster: Entry) -> bool:
    if given is not None:
        return given
    return str(cluster.values.get("insecure-skip-tls-verify")).lower() != "true"


def _address(host: object) -> str:
    address = str(host).strip().rstrip("/")
    url = urlsplit(address if "://" in address else f"https://{address}")
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise CoreException("the server's address must be an http or https URL")
    return url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()


def _credentials(
    options: Object,
    context: Context,
    host: str,
    login: str | None,
    certificate: Pem | None,
    store: RunStore | None,
    warn: Warn,
) -> CredentialCache:
    user = context.user
    if token := options["api_key"] or user.values.get("token"):
        return CredentialCache(lambda: from_token(token))
    if token_file := user.path("tokenFile"):
        return CredentialCache(lambda: from_token_file(token_file))
    if user.values.get("exec"):
        return _plugin_credentials(plugin_source(context, store), host, login, certificate, warn)
    if user.values.get("auth-provider"):
        return CredentialCache(lambda: from_provider(user, bool(options["persist_config"])))
    return CredentialCache(lambda: from_login(login))


def _plugin_credentials(
    plugin: Source, host: str, login: str | None, certificate: Pem | None, warn: Warn
) -> CredentialCache:
    """client-go runs no plugin beside a certificate or a login, nor for plain HTTP. The kubernetes package always does.

    So in those cases a plugin cannot fail a request that would succeed without it, and still serves one that needs it.
    """
    uses_tls = host.startswith("https:")
    if certificate and uses_tls:
        return CredentialCache(plugin, initial=Credential())
    if login or not uses_tls:
        return CredentialCache(lambda: from_optional_plugin(plugin, from_login(login), warn))
    return CredentialCache(plugin)


def _impersonation(options: Object, user: Object) -> Iterator[tuple[str, str]]:
    if options["impersonate_user"]:
        user = {"as": options["impersonate_user"]}
    if user.get("as"):
        yield "Impersonate-User", str(user["as"])
    if user.get("as-uid"):
        yield "Impersonate-Uid", str(user["as-uid"])
    for group in options["impersonate_groups"] or user.get("as-groups") or []:
        yield "Impersonate-Group", str(group)
    for key, values in (user.get("as-user-extra") or {}).items():
        for value in values:
            yield f"Impersonate-Extra-{quote(key, safe='')}", str(value)


def _request_timeout(given: object) -> float:
    if given is None:
        return DEFAULT_REQUEST_TIMEOUT
    if not _SECONDS.fullmatch(str(given)) or not 0 < float(str(given)) < math.inf:
        raise CoreException(f"request_timeout must be a positive number of seconds, not {given}")
    return float(str(given))


def _retry_timeout(given: object) -> float:
    if given is None:
        return 0
    if not _SECONDS.fullmatch(str(given)):
        raise CoreException(f"retry_timeout must be a number of seconds, not {given}")
    return float(str(given))
