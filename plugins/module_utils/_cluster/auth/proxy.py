"""Which proxy, if any, leads to the API server."""

from __future__ import annotations

import ipaddress
import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

from ..._runtime.libraries import has_at_least
from .credentials import basic
from .origin import origin


def choose_proxy(host: str, given: str | None, no_proxy: str | None, from_kubeconfig: str | None) -> str | None:
    """Which variables count depends on the installed kubernetes package, so that a playbook keeps its route."""
    if given:
        proxy: str | None = given
        if no_proxy is None and has_at_least("kubernetes", "34"):
            no_proxy = _variable("no_proxy")
    elif from_kubeconfig:
        proxy = from_kubeconfig
    else:
        proxy = _from_environment(host)
        no_proxy = no_proxy or _variable("no_proxy")
    if not proxy or bypasses(host, no_proxy or ""):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _from_environment(host: str) -> str | None:
    url = urlsplit(host)
    for_scheme = _variable(f"{url.scheme}_proxy")
    for_all = _variable("all_proxy")
    if not for_scheme and not for_all:
        return None
    if has_at_least("kubernetes", "37"):
        return for_scheme or for_all
    if has_at_least("kubernetes", "34"):
        return for_scheme
    if has_at_least("kubernetes"):
        return None
    # Without the package, kubectl's rules hold.
    return None if _is_loopback(url.hostname or "") else for_scheme


def unused_proxy_variable(host: str, no_proxy: str | None) -> str | None:
    """For a host that is reached directly, return a variable through which the user may expect to reach it."""
    if bypasses(host, no_proxy or _variable("no_proxy") or ""):
        return None
    return next((name.upper() for name in ("https_proxy", "http_proxy", "all_proxy") if _variable(name)), None)


def proxy_headers(proxy: str, options: Mapping[str, Any]) -> dict[str, str]:
    url = urlsplit(proxy)
    in_url = f"{unquote(url.username)}:{unquote(url.password or '')}" if url.username else None
    headers = {}
    if login := options.get("proxy_basic_auth") or in_url:
        headers["Proxy-Authorization"] = basic(login)
    if options.get("basic_auth"):
        headers["Authorization"] = basic(options["basic_auth"])
    if options.get("user_agent"):
        headers["User-Agent"] = options["user_agent"]
    return headers


def bypasses(host: str, no_proxy: str) -> bool:
    server = origin(host)
    return any(_matches(rule, server.host, server.port) for rule in no_proxy.lower().replace(",", " ").split())


def _matches(rule: str, name: str, port: int | None) -> bool:
    """A rule is `*`, a network, an address, or a name with its subdomains. The last two may have a port."""
    if _in_network(name, rule):
        return True
    pattern = rule.removesuffix(f":{port}")
    if _in_network(name, pattern.strip("[]")):
        return True
    domain = pattern.lstrip("*.")
    return not domain or f".{name}".endswith(f".{domain}")


def _is_loopback(name: str) -> bool:
    return name == "localhost" or _in_network(name, "127.0.0.0/8") or _in_network(name, "::1")


def _in_network(address: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(address) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False


def _variable(name: str) -> str | None:
    """Where both spellings are set, Python's libraries take the lower case, and kubectl the upper."""
    lower, upper = os.environ.get(name), os.environ.get(name.upper())
    if lower and upper and not has_at_least("kubernetes"):
        return upper
    return lower or upper
