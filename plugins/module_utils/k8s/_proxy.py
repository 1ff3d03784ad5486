"""Which proxy, if any, leads to the API server."""

from __future__ import annotations

import ipaddress
import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote, urlsplit

from .._libraries import has_at_least
from ._credentials import basic


def choose_proxy(host: str, given: str | None, no_proxy: str | None, from_kubeconfig: str | None) -> str | None:
    chosen = given or from_kubeconfig
    # The installed kubernetes package decides, so that a playbook keeps the route that it has with the reference.
    if has_at_least("kubernetes", "34"):
        if not chosen or (given and no_proxy is None):
            no_proxy = no_proxy or _variable("no_proxy")
        chosen = chosen or _variable(f"{urlsplit(host).scheme}_proxy") or _variable("all_proxy")
    if not chosen or bypasses(host, no_proxy or ""):
        return None
    return chosen if "://" in chosen else f"http://{chosen}"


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
    """Match `*`, networks, and names or their parent domains, with or without the port."""
    url = urlsplit(host.lower())
    names = (url.hostname or "", f"{url.hostname}:{url.port}")
    for rule in no_proxy.lower().replace(",", " ").split():
        domain = rule.lstrip("*.")
        if not domain or _in_network(names[0], rule) or any(f".{name}".endswith(f".{domain}") for name in names):
            return True
    return False


def _in_network(address: str, network: str) -> bool:
    try:
        return ipaddress.ip_address(address) in ipaddress.ip_network(network, strict=False)
    except ValueError:
        return False


def _variable(name: str) -> str | None:
    return os.environ.get(name) or os.environ.get(name.upper())
