"""Which proxy, if any, leads to the API server. The rules for the environment are those of Go."""

from __future__ import annotations

import ipaddress
import os
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from .credentials import basic, login_in

_DEFAULT_PORTS = {"http": 80, "https": 443}
_LOOPBACK = "127.0.0.0/8,::1"


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int | None


def origin(url: str) -> Origin:
    parts = urlsplit(url)
    return Origin(parts.scheme, parts.hostname or "", parts.port or _DEFAULT_PORTS.get(parts.scheme))


def choose_proxy(host: str, given: str | None, no_proxy: str | None) -> str | None:
    """`given` comes from an option or the kubeconfig. NO_PROXY does not apply to it, but the option no_proxy does."""
    proxy = given or variable(f"{origin(host).scheme}_proxy")
    if not proxy or bypasses(host, no_proxy or "") or (not given and _is_exempt(host)):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def unused_proxy_variable(host: str, no_proxy: str | None) -> str | None:
    """For a host that is reached directly, return a variable through which the user may expect to reach it."""
    if bypasses(host, f"{no_proxy or ''},{variable('no_proxy')}"):
        return None
    return next((name.upper() for name in ("https_proxy", "http_proxy", "all_proxy") if variable(name)), None)


def proxy_headers(proxy: str, options: Mapping[str, str | None]) -> dict[str, str]:
    headers = {}
    if login := options.get("proxy_basic_auth") or login_in(proxy):
        headers["Proxy-Authorization"] = basic(login)
    if login := options.get("basic_auth"):
        headers["Authorization"] = basic(login)
    if user_agent := options.get("user_agent"):
        headers["User-Agent"] = user_agent
    return headers


def variable(name: str, environment: Mapping[str, str] | None = None) -> str:
    if environment is None:
        environment = os.environ
    return environment.get(name.upper()) or environment.get(name) or ""


def bypasses(host: str, no_proxy: str) -> bool:
    server = origin(host)
    rules = filter(None, map(str.strip, no_proxy.lower().split(",")))
    return any(_matches(rule, server.host, server.port) for rule in rules)


def _is_exempt(host: str) -> bool:
    return origin(host).host == "localhost" or bypasses(host, f"{_LOOPBACK},{variable('no_proxy')}")


def _matches(rule: str, name: str, port: int | None) -> bool:
    """A rule is `*`, a network, an address or a domain. The last two may have a port."""
    if rule == "*" or _in_network(name, rule):
        return True
    pattern = rule.removesuffix(f":{port}")
    if _in_network(name, "0.0.0.0/0") or _in_network(name, "::/0"):
        return _in_network(name, pattern.strip("[]"))
    if pattern.startswith((".", "*.")):
        return name.endswith(pattern.removeprefix("*"))
    return name == pattern or name.endswith(f".{pattern}")


def _in_network(address: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(address) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False
