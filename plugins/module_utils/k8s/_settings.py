"""Options, environment and kubeconfig, resolved into what a connection needs."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlsplit

from .._data import Object
from .._errors import CoreException
from .._libraries import has_at_least, require
from ._credentials import Credentials, Proof, basic, bearer, kubeconfig_source
from ._kubeconfig import Context, in_cluster_context, load_context
from ._proxy import choose_proxy, proxy_headers
from ._specs import CONNECTION_OPTIONS
from ._tls import Pem

# Above the API server's own limit of 60 seconds, so that its answer arrives first.
DEFAULT_REQUEST_TIMEOUT = 70.0

Warn = Callable[[str], None]


@dataclass(frozen=True, repr=False)
class Settings:
    host: str
    credentials: Credentials
    verify: bool = True
    authority: Pem | None = None
    certificate: Pem | None = None
    key: Pem | None = None
    server_name: str | None = None
    username: str | None = None
    password: str | None = None
    proxy: str | None = None
    proxy_headers: Mapping[str, str] = field(default_factory=dict)
    impersonation: tuple[tuple[str, str], ...] = ()
    request_timeout: float = DEFAULT_REQUEST_TIMEOUT
    # The namespace of objects that name none. Only use_context_namespace sets it.
    default_namespace: str | None = None


def resolve_settings(*sources: Mapping[str, Any], warn: Warn) -> Settings:
    """Take each option from the first source that has it, else from the environment, else from the kubeconfig."""
    options = given_options(*sources)
    _check_library(options, warn)
    try:
        return _settings(options, _context(options), warn)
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
    candidates = [source.get(spelling) for source in sources for spelling in spellings]
    if name == "proxy_headers":
        parts = CONNECTION_OPTIONS[name]["options"]
        candidates.append({part: os.environ.get(f"K8S_AUTH_PROXY_HEADERS_{part.upper()}") for part in parts})
    elif name != "use_context_namespace":
        candidates += [os.environ.get(f"K8S_AUTH_{spelling.upper()}") or None for spelling in spellings]
    value = next((candidate for candidate in candidates if candidate is not None), None)
    if not isinstance(value, str):
        return value
    kind = CONNECTION_OPTIONS[name]["type"]
    if kind == "bool":
        return value.lower() not in ("0", "false", "no")
    if kind == "list":
        return [item.strip() for item in value.split(",") if item.strip()]
    return os.path.expanduser(value) if kind == "path" else value


def _check_library(options: Object, warn: Warn) -> None:
    require("kubernetes")
    if has_at_least("kubernetes", "24.2.0"):
        return
    warn("kubernetes<24.2.0 is not supported or tested. Some features may not work.")
    if isinstance(options["kubeconfig"], Mapping):
        require("kubernetes", "17.17.0", "to use in-memory config")
    if options["no_proxy"]:
        require("kubernetes", "19.15.0", "to use the no_proxy option")


def _context(options: Object) -> Context:
    if is_complete(options):
        return Context()
    if options["kubeconfig"] and not isinstance(options["kubeconfig"], (str, Mapping, os.PathLike)):
        raise CoreException("kubeconfig must be a path or a mapping")
    if options["kubeconfig"] or options["context"]:
        given = options["kubeconfig"]
        return load_context(given if isinstance(given, Mapping) else str(given or ""), options["context"])
    return in_cluster_context() or load_context(None, None)


def _settings(options: Object, context: Context, warn: Warn) -> Settings:
    cluster, user = context.cluster, context.user
    host = _address(options["host"] or cluster.values["server"])
    certificate = Pem(options["client_cert"]) if options["client_cert"] else Pem.of(user, "client-certificate")
    if options["api_key"] and certificate and not options["client_cert"]:
        warn("The kubeconfig's client certificate is presented along with api_key, and the server prefers it.")
    username, password = (options[name] or user.values.get(name) for name in ("username", "password"))
    login = f"{username}:{password}" if username and password and not certificate else None
    verify = options["validate_certs"]
    proxy = choose_proxy(host, options["proxy"], options["no_proxy"], cluster.values.get("proxy-url"))
    return Settings(
        host=host,
        credentials=Credentials(_proof_source(options, context, login)),
        verify=str(cluster.values.get("insecure-skip-tls-verify")).lower() != "true" if verify is None else verify,
        authority=Pem(options["ca_cert"]) if options["ca_cert"] else Pem.of(cluster, "certificate-authority"),
        certificate=certificate,
        key=Pem(options["client_key"]) if options["client_key"] else Pem.of(user, "client-key"),
        server_name=cluster.values.get("tls-server-name"),
        username=username,
        password=password,
        proxy=proxy,
        proxy_headers=proxy_headers(proxy, options["proxy_headers"]) if proxy else {},
        impersonation=tuple(_impersonation(options, user.values)),
        request_timeout=_request_timeout(options["request_timeout"]),
        default_namespace=(context.namespace or "default") if options["use_context_namespace"] else None,
    )


def _address(host: object) -> str:
    address = str(host).strip().rstrip("/")
    url = urlsplit(address if "://" in address else f"https://{address}")
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise CoreException("the server's address must be an http or https URL")
    return url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()


def _proof_source(options: Object, context: Context, login: str | None) -> Callable[[], Proof]:
    if options["api_key"]:
        return lambda: Proof(bearer(options["api_key"]))
    return kubeconfig_source(context, bool(options["persist_config"])) or (lambda: Proof(login and basic(login)))


def _impersonation(options: Object, user: Object) -> Iterator[tuple[str, str]]:
    if options["impersonate_user"]:
        user = {"as": options["impersonate_user"]}
    single = (("Impersonate-User", user.get("as")), ("Impersonate-Uid", user.get("as-uid")))
    yield from ((header, str(value)) for header, value in single if value)
    for group in options["impersonate_groups"] or user.get("as-groups") or []:
        yield "Impersonate-Group", str(group)
    for key, values in (user.get("as-user-extra") or {}).items():
        yield from ((f"Impersonate-Extra-{quote(key, safe='')}", str(value)) for value in values)


def _request_timeout(given: object) -> float:
    if given is None:
        return DEFAULT_REQUEST_TIMEOUT
    if not re.fullmatch(r"\d+\.?\d*|\.\d+", str(given)) or not 0 < float(str(given)) < math.inf:
        raise CoreException(f"request_timeout must be a positive number of seconds, not {given}")
    return float(str(given))
