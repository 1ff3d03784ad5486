"""Finds the credentials among a task's arguments, and keeps them out of what it reports."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

MASK = "********"
# What Ansible puts in place of a value that is a secret as a whole.
WHOLE_VALUE_MASK = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"

_KUBECONFIG_KEYS = {
    *("token", "password", "secret", "api_key", "access-token", "refresh-token", "id-token", "client-secret"),
    *("client-key-data", "client-certificate-data", "certificate-authority-data"),
}
_SECRET_VARIABLE_NAME = re.compile("(SECRET|TOKEN|PASSWORD|PASSPHRASE|_KEY)$", re.IGNORECASE)
_SECRET_FLAG = re.compile("--[a-z-]*(?:secret|token|password)(?:=(.+))?", re.DOTALL)
_VARIABLES = ("API_KEY", "PASSWORD", "PROXY_HEADERS_PROXY_BASIC_AUTH", "PROXY_HEADERS_BASIC_AUTH")
_URL_PASSWORD = re.compile(r"^[a-zA-Z][\w+.-]*://[^/:@\s]*:([^/\s]+)@")


def kubeconfig_secrets(config: object) -> Iterator[str]:
    """Yield the credentials at any depth of a kubeconfig, or of a part of one."""
    if isinstance(config, Mapping):
        if _SECRET_VARIABLE_NAME.search(str(config.get("name"))) and isinstance(config.get("value"), str):
            yield config["value"]
        for key, value in config.items():
            if isinstance(value, str) and key in _KUBECONFIG_KEYS:
                yield value
            elif isinstance(value, list) and key == "args":
                yield from _flag_secrets([str(word) for word in value])
            else:
                yield from kubeconfig_secrets(value)
    elif isinstance(config, list):
        for item in config:
            yield from kubeconfig_secrets(item)
    else:
        yield from url_password(config)


def _flag_secrets(words: list[str]) -> Iterator[str]:
    for word, following in zip(words, [*words[1:], ""]):
        if flag := _SECRET_FLAG.fullmatch(word):
            yield flag[1] or following


def url_password(url: object) -> set[str]:
    found = _URL_PASSWORD.match(url) if isinstance(url, str) else None
    return {found[1], unquote(found[1])} if found else set()


def connection_secrets(params: Mapping[str, Any]) -> Iterator[str]:
    """Yield the credentials that `no_log` cannot mark: inside a kubeconfig or a URL, or in the environment."""
    for name, value in params.items():
        yield from kubeconfig_secrets(value) if name.startswith("kubeconfig") else url_password(value)
    for name in _VARIABLES:
        yield os.environ.get(f"K8S_AUTH_{name}", "")
    for name in ("K8S_AUTH_PROXY", "K8S_AUTH_HOST", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"):
        yield from url_password(os.environ.get(name))


def no_log_values(options: Mapping[str, Any], params: Mapping[str, Any]) -> Iterator[str]:
    """Yield the text given for the options of a spec that are marked `no_log`."""
    for name, option in options.items():
        for value in (params.get(spelling) for spelling in (name, *option.get("aliases", ()))):
            if option.get("no_log"):
                yield from strings_in(value)
            elif "options" in option:
                for item in value if isinstance(value, list) else [value]:
                    yield from no_log_values(option["options"], item) if isinstance(item, Mapping) else ()


def strings_in(value: object) -> Iterator[str]:
    """Yield the strings among the values, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, (Mapping, list)):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from strings_in(item)


def scrub(value: Any, secrets: Collection[str]) -> Any:
    """Return the value with the secrets masked as ansible-core masks `no_log` values up to 2.21."""
    longest_first = sorted(filter(None, secrets), key=len, reverse=True)

    def masked(item: Any) -> Any:
        if isinstance(item, str):
            if item in longest_first:
                return WHOLE_VALUE_MASK
            for secret in longest_first:
                item = item.replace(secret, MASK)
        elif isinstance(item, dict):
            return {key: masked(inner) for key, inner in item.items()}
        elif isinstance(item, (list, tuple)):
            return [masked(inner) for inner in item]
        return item

    return masked(value) if longest_first else value
