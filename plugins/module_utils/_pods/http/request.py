"""The HTTP request that a k8s_uri task describes. None of the cluster's credentials or TLS settings is used here."""

from __future__ import annotations

import base64
import json
import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, replace
from urllib.parse import quote, urlencode

from ..._cluster.client.request import header_value
from ..._objects.scalars import scalar_text
from ..._runtime.data import as_text
from ..._runtime.errors import CoreException
from ..._runtime.module import Params

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_URL = re.compile(r"\w+://")
# What has a meaning in a path or a query stays as it is, and so do escapes.
_KEPT_IN_URL = "/?&=%:@!$'()*+,;[]"
_CONTENT_TYPES = {"json": "application/json", "form-urlencoded": "application/x-www-form-urlencoded"}
_USER_AGENT = "ansible-httpget"
_TLS_OPTIONS = ("server_name", "ca_path", "url_client_cert", "url_client_key")


@dataclass(frozen=True)
class HttpRequest:
    method: str
    # The path and the query, escaped.
    target: str
    headers: Mapping[str, str]
    body: bytes | None

    @classmethod
    def of(cls, params: Params) -> HttpRequest:
        if not _TOKEN.fullmatch(params["method"]):
            raise CoreException(f"method must be one word, such as GET or POST, not {params['method']!r}")
        # A fragment is for the client alone.
        path = params["path"].partition("#")[0]
        if _URL.match(path):
            raise CoreException("path must be a path such as /healthz, not a URL")
        target = escaped(path if path.startswith("/") else f"/{path}")
        login = None if params["url_username"] is None else f"{params['url_username']}:{params['url_password'] or ''}"
        headers = _headers(params["headers"] or {}, params["body_format"], login)
        return cls(params["method"].upper(), target, headers, _body(params["body"], params["body_format"]))

    @property
    def only_reads(self) -> bool:
        return self.method in ("GET", "HEAD", "OPTIONS")

    def header(self, name: str) -> str | None:
        return next((value for key, value in self.headers.items() if key.lower() == name.lower()), None)

    def redirected(self, status: int, target: str) -> HttpRequest:
        """Only 307 and 308 ask for the same request again. After the others, browsers and `uri` send a GET."""
        if status in (307, 308) or self.method == "HEAD":
            return replace(self, target=target)
        headers = {name: value for name, value in self.headers.items() if not name.lower().startswith("content-")}
        return HttpRequest("GET", target, headers, None)


def escaped(target: str, encoding: str = "utf-8") -> str:
    return quote(target, safe=_KEPT_IN_URL, encoding=encoding, errors="surrogateescape")


@dataclass(frozen=True)
class PodTls:
    context: ssl.SSLContext
    server_name: str | None

    @classmethod
    def of(cls, params: Params) -> PodTls | None:
        """Return None for plain HTTP."""
        is_https = params["scheme"] == "https"
        for option in _TLS_OPTIONS:
            if params[option] and not is_https:
                raise CoreException(f"{option} needs scheme: https")
            if params[option] == "" and is_https:
                raise CoreException(f"{option} is empty")
        if not is_https:
            return None
        try:
            context = ssl.create_default_context(cafile=params["ca_path"])
        except OSError as error:
            raise CoreException(f"ca_path cannot be loaded: {error}") from error
        if not params["url_validate_certs"]:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        if params["url_client_cert"]:
            try:
                # Without a password, OpenSSL would ask the terminal for that of an encrypted key.
                context.load_cert_chain(params["url_client_cert"], params["url_client_key"], password="")
            except OSError as error:
                raise CoreException(f"url_client_cert and url_client_key cannot be loaded: {error}") from error
        return cls(context, params["server_name"])


def _headers(headers: Mapping[str, object], body_format: str, login: str | None) -> dict[str, str]:
    defaults = {"User-Agent": _USER_AGENT, "Connection": "close"}
    if body_format in _CONTENT_TYPES:
        defaults["Content-Type"] = _CONTENT_TYPES[body_format]
    if login:
        defaults["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    given = {}
    for name, value in headers.items():
        if not _TOKEN.fullmatch(str(name)):
            raise CoreException(f"headers: {name!r} is not a valid name for a header")
        try:
            given[str(name)] = header_value(name, scalar_text(f"the value of {name}", value))
        except CoreException as error:
            raise CoreException(f"headers: {error}") from None
    overridden = {name.lower() for name in given}
    return {**{name: value for name, value in defaults.items() if name.lower() not in overridden}, **given}


def _body(body: object, body_format: str) -> bytes | None:
    if body is None:
        return None
    if isinstance(body, str):
        return body.encode(errors="surrogateescape")
    if body_format == "json":
        return json.dumps(body, default=as_text).encode()
    if body_format == "form-urlencoded":
        return _form(body).encode()
    if isinstance(body, (dict, list)):
        raise CoreException("body is a mapping or a list, so set body_format to json or form-urlencoded")
    return str(body).encode()


def _form(body: object) -> str:
    pairs = [list(pair) for pair in body.items()] if isinstance(body, dict) else body
    if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise CoreException("body must be text, a mapping or a list of pairs for body_format form-urlencoded")
    return urlencode([(name, value) for name, value in pairs if value is not None], doseq=True)
