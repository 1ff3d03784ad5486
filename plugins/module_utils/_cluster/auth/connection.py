"""One value for all that is needed to reach a cluster as a user."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from ..._runtime.data import Object
from ..._runtime.errors import CoreException
from ..._runtime.module import Params
from ..._runtime.store import RunStore
from .context import Context, choose_context
from .credentials import CredentialCache, credentials_of, without_login
from .options import ConnectionOptions
from .proxy import choose_proxy, proxy_headers, unused_proxy_variable
from .tls import Pem

# Above the API server's own limit of 60 seconds, so that its answer arrives first.
DEFAULT_REQUEST_TIMEOUT = 70.0


@dataclass(frozen=True, repr=False)
class Connection:
    host: str
    credentials: CredentialCache
    verify: bool = True
    authority: Pem | None = None
    certificate: Pem | None = None
    key: Pem | None = None
    server_name: str | None = None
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

    @classmethod
    def of(cls, *sources: Params, store: RunStore | None = None) -> Connection:
        """Take each setting from the first source that has it, else from the environment, else from the kubeconfig."""
        try:
            options = ConnectionOptions.of(*sources)
            return cls.to(choose_context(options), options, store)
        except (CoreException, ValueError) as error:
            raise CoreException(f"Could not create API client: {error}") from error

    @classmethod
    def to(cls, context: Context, options: ConnectionOptions, store: RunStore | None = None) -> Connection:
        """`context` is what `choose_context` has made of these options."""
        cluster, user = context.cluster, context.user
        store = store or RunStore.from_environment()
        host = without_login(context.server)
        proxy = choose_proxy(host, cluster.values.get("proxy-url"), options.no_proxy)
        context_namespace = context.namespace or "default"
        return cls(
            host=host,
            credentials=credentials_of(context, store, bool(options.persist_config)),
            verify=not cluster.values.get("insecure-skip-tls-verify"),
            authority=Pem.from_entry(cluster, "certificate-authority"),
            certificate=Pem.from_entry(user, "client-certificate"),
            key=Pem.from_entry(user, "client-key"),
            server_name=cluster.values.get("tls-server-name"),
            username=options.username or user.values.get("username"),
            password=options.password or user.values.get("password"),
            proxy=proxy,
            proxy_headers=proxy_headers(proxy, options.proxy_headers) if proxy else {},
            unused_proxy_variable=None if proxy else unused_proxy_variable(host, options.no_proxy),
            impersonation=tuple(_impersonation(options, user.values)),
            request_timeout=options.request_timeout or DEFAULT_REQUEST_TIMEOUT,
            default_namespace=context_namespace if options.use_context_namespace else None,
            retry_timeout=options.retry_timeout or 0,
            store=store,
        )


def _impersonation(options: ConnectionOptions, user: Object) -> Iterator[tuple[str, str]]:
    if name := options.impersonate_user or user.get("as"):
        yield "Impersonate-User", str(name)
    if user.get("as-uid"):
        yield "Impersonate-Uid", str(user["as-uid"])
    for group in options.impersonate_groups or user.get("as-groups") or []:
        yield "Impersonate-Group", str(group)
    for key, values in (user.get("as-user-extra") or {}).items():
        for value in values:
            yield f"Impersonate-Extra-{quote(key, safe='')}", str(value)
