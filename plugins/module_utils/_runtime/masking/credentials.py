"""Finds the credentials among a task's arguments, and keeps them out of its messages."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

try:
    from ansible.module_utils.secrets import register_secrets as _register_secrets
except ImportError:  # Before ansible-core 2.22.
    _register_secrets = None

# Has Ansible redact values in all that it prints.
register_secrets = _register_secrets

MASK = "********"
# What Ansible puts in place of a value that is a secret as a whole.
WHOLE_VALUE_MASK = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER"

_KUBECONFIG_KEYS = {
    "access-token",
    "api_key",
    "certificate-authority-data",
    "client-certificate-data",
    "client-key-data",
    "client-secret",
    "id-token",
    "password",
    "refresh-token",
    "secret",
    "token",
}
_SECRET_VARIABLES = (
    "K8S_AUTH_API_KEY",
    "K8S_AUTH_PASSWORD",
    "K8S_AUTH_PROXY_HEADERS_BASIC_AUTH",
    "K8S_AUTH_PROXY_HEADERS_PROXY_BASIC_AUTH",
)
_URL_VARIABLES = (
    "K8S_AUTH_HOST",
    "K8S_AUTH_PROXY",
    "ALL_PROXY",
    "all_proxy",
    "HTTP_PROXY",
    "http_proxy",
    "HTTPS_PROXY",
    "https_proxy",
)
_SECRET_VARIABLE_NAME = re.compile("(SECRET|TOKEN|PASSWORD|PASSPHRASE|_KEY)$", re.IGNORECASE)
_SECRET_FLAG = re.compile("--[a-z-]*(?:secret|token|password)(?:=(.+))?", re.DOTALL)
_URL_PASSWORD = re.compile(r"^[a-zA-Z][\w+.-]*://[^/:@\s]*:([^/\s]+)@")

# The keys of a result that hold text for people. Every other key holds data, which a playbook may write back.
_MESSAGE_KEYS = ("msg", "warnings", "command", "error", "refusals", "exception")


def kubeconfig_secrets(config: object) -> Iterator[str]:
    """Yield the credentials at any depth of a kubeconfig, or of a part of one."""
    if isinstance(config, Mapping):
        if _SECRET_VARIABLE_NAME.search(str(config.get("name"))) and _is_text_or_number(config.get("value")):
            yield str(config["value"])
        for key, value in config.items():
            if key in _KUBECONFIG_KEYS and _is_text_or_number(value):
                yield str(value)
            elif key == "args" and isinstance(value, list):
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
    """Return the password in a URL, both as it is written and decoded."""
    if isinstance(url, str) and (found := _URL_PASSWORD.match(url)):
        return {found[1], unquote(found[1])}
    return set()


def connection_secrets(params: Mapping[str, Any]) -> Iterator[str]:
    """Yield the credentials that `no_log` cannot mark: inside a kubeconfig or a URL, or in the environment."""
    for name, value in params.items():
        if name.startswith("kubeconfig"):
            yield from kubeconfig_secrets(value)
        else:
            for url in value if isinstance(value, list) else [value]:
                yield from url_password(url)
    for name in _SECRET_VARIABLES:
        yield os.environ.get(name, "")
    for name in _URL_VARIABLES:
        yield from url_password(os.environ.get(name))


def no_log_values(options: Mapping[str, Any], params: Mapping[str, Any]) -> Iterator[str]:
    """Yield the text given for the options of a spec that are marked `no_log`."""
    for name, option in options.items():
        for spelling in (name, *option.get("aliases", ())):
            value = params.get(spelling)
            if option.get("no_log"):
                yield from strings_in(value)
            elif "options" in option:
                for suboptions in _mappings_in(value):
                    yield from no_log_values(option["options"], suboptions)


def _mappings_in(value: object) -> list[Mapping[str, Any]]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, Mapping)]


def strings_in(value: object) -> Iterator[str]:
    """Yield the strings among the values, at any depth."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from strings_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item)


def scrub(value: Any, secrets: Collection[str], *, numbers: bool = False) -> Any:
    """Return the value with the secrets masked in all its text.

    With `numbers`, a number that contains a secret is masked too, as ansible-core masks `no_log` values up to 2.21.
    """
    longest_first = sorted(filter(None, secrets), key=len, reverse=True)
    if not longest_first:
        return value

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
        elif numbers and _is_text_or_number(item) and any(secret in str(item) for secret in longest_first):
            return WHOLE_VALUE_MASK
        return item

    return masked(value)


def scrub_messages(result: Mapping[str, Any], secrets: Collection[str]) -> dict[str, Any]:
    """Return a task's result with the secrets masked in its messages. Its data stays as it is.

    A password can be an ordinary word, so masking it in a returned object would corrupt that object.
    """
    keys = list(_MESSAGE_KEYS)
    if result.get("failed") and "command" in result:
        # The output of a helm command that failed repeats the message.
        keys += ["stdout", "stderr"]
    scrubbed = {key: scrub(value, secrets) if key in keys else value for key, value in result.items()}
    if _lists_documents(result.get("result")):
        entries = [scrub_messages(entry, secrets) for entry in result["result"]["results"]]
        scrubbed["result"] = {**result["result"], "results": entries}
    return scrubbed


def _lists_documents(result: object) -> bool:
    """Tell the entries of a task with several documents from an object that has a field named `results`."""
    if not isinstance(result, dict) or "kind" in result or not isinstance(result.get("results"), list):
        return False
    return all(isinstance(entry, dict) for entry in result["results"])


def _is_text_or_number(value: object) -> bool:
    return isinstance(value, (str, int, float)) and not isinstance(value, bool)
