"""The files from which the well-known credential plugins take their identity."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import stat
import string
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

# Larger files, such as programs, are compared by size and time.
_LARGEST_READ = 2**18
# A setting that names a further file, such as key_file or web_identity_token_file.
_FILE_SETTING = re.compile(rb"^[ \t]*\w*file\w*[ \t]*=[ \t]*(.+?)\s*$", re.MULTILINE)


@dataclass(frozen=True)
class _Known:
    """A path may begin with `~` or with a variable of `_DIRECTORIES`. A directory stands for all files in it."""

    # The environment variables of the plugin begin with one of these. Some name files.
    prefixes: tuple[str, ...] = ()
    # The plugin only reads these.
    settings: tuple[str, ...] = ()
    # A login changes these, and so may the plugin itself.
    caches: tuple[str, ...] = ()
    # With this word in its settings or arguments, the plugin gets the identity from somewhere that we cannot see.
    delegation: str | None = None


_DIRECTORIES = {
    "CLOUDSDK_CONFIG": "~/.config/gcloud",
    "AZURE_CONFIG_DIR": "~/.azure",
    "AZD_CONFIG_DIR": "~/.azd",
    "KUBECACHEDIR": "~/.kube/cache/kubelogin",
}
_AWS = _Known(
    prefixes=("AWS_", "BOTO_"),
    settings=("~/.aws/config", "~/.aws/credentials", "~/.boto", "/etc/boto.cfg"),
    caches=("~/.aws/sso/cache", "~/.aws/cli/cache", "~/.aws/login/cache", "~/.kube/cache/aws-iam-authenticator"),
    delegation="credential_process",
)
_PLUGINS = {
    "aws": _AWS,
    "aws-iam-authenticator": _AWS,
    "gke-gcloud-auth-plugin": _Known(
        prefixes=("CLOUDSDK_", "GOOGLE_"),
        settings=(
            "CLOUDSDK_CONFIG/active_config",
            "CLOUDSDK_CONFIG/configurations",
            "CLOUDSDK_CONFIG/application_default_credentials.json",
            "~/.config/gcloud/application_default_credentials.json",
        ),
        caches=("CLOUDSDK_CONFIG/credentials.db", "~/.kube/gke_gcloud_auth_plugin_cache"),
        delegation='"credential_source"',
    ),
    # Azure's plugin and the one for OpenID Connect share this name.
    "kubelogin": _Known(
        prefixes=("AZURE_", "AAD_", "ARM_"),
        settings=("AZURE_CONFIG_DIR/azureProfile.json", "AZURE_CONFIG_DIR/config", "AZD_CONFIG_DIR/auth.json"),
        caches=(
            "AZURE_CONFIG_DIR/msal_token_cache.json",
            "AZURE_CONFIG_DIR/msal_token_cache.bin",
            "AZURE_CONFIG_DIR/service_principal_entries.json",
            "AZD_CONFIG_DIR/auth",
            "KUBECACHEDIR",
            "~/.kube/cache/oidc-login",
        ),
        delegation="keyring",
    ),
    "oci": _Known(prefixes=("OCI_",), settings=("~/.oci",)),
}


class LoginFiles:
    """`own_values` are those of the variables that the kubeconfig sets. Relative paths start in `directory`."""

    def __init__(
        self, argv: Sequence[str], environment: Mapping[str, str], own_values: Iterable[str], directory: str
    ) -> None:
        self._command, *self._arguments = argv
        self._environment = environment
        self._own_values = list(own_values)
        self._directory = directory
        self._known = _PLUGINS.get(os.path.basename(self._command), _Known())

    @property
    def is_known_plugin(self) -> bool:
        return os.path.basename(self._command) in _PLUGINS

    def are_all_known(self) -> bool:
        """Return whether a change of identity always shows in these files."""
        word = self._known.delegation
        if not self.is_known_plugin or word is None:
            return self.is_known_plugin
        in_arguments = any(word in argument for argument in self._arguments)
        return not in_arguments and not any(word.encode() in _content(path) for path in self._settings())

    def settings_state(self) -> str:
        settings = self._settings()
        named = [os.fsdecode(name) for path in settings for name in _FILE_SETTING.findall(_content(path))]
        search_path = self._environment.get("PATH")
        program = self._path(self._command) if "/" in self._command else shutil.which(self._command, path=search_path)
        return _digest([program or "", *settings, *self._paths(named)])

    def caches_state(self) -> str:
        """Files that the kubeconfig names count as caches, because the plugin may write them."""
        files = [*self._known_files(self._known.caches), *self._paths(self._own_values)]
        for flag, value in _flags(self._arguments):
            for path in self._paths([value]):
                files += _files_in(path) if flag.endswith("-dir") else [path]
        return _digest(files)

    def _settings(self) -> list[str]:
        named = [value for name, value in sorted(self._environment.items()) if name.startswith(self._known.prefixes)]
        return [*self._known_files(self._known.settings), *self._paths(named)]

    def _known_files(self, patterns: Iterable[str]) -> Iterator[str]:
        for pattern in patterns:
            first, slash, rest = pattern.partition("/")
            if first in _DIRECTORIES:
                first = self._environment.get(first) or _DIRECTORIES[first]
            for path in self._paths([first + slash + rest]):
                yield from _files_in(path)

    def _paths(self, names: Iterable[str]) -> Iterator[str]:
        """Yield each name as it stands and with its variables expanded, since only some programs expand them."""
        for name in names:
            expanded = string.Template(name).safe_substitute(self._environment)
            yield from map(self._path, dict.fromkeys((name, expanded)))

    def _path(self, name: str) -> str:
        if name.startswith("~/"):
            name = (self._environment.get("HOME") or os.path.expanduser("~")) + name[1:]
        return os.path.join(self._directory, os.path.expanduser(name))


def _flags(arguments: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each value with the word before it, for both `--flag value` and `--flag=value`."""
    previous = ""
    for argument in arguments:
        flag, equals, value = argument.partition("=")
        yield (flag, value) if equals and flag.startswith("-") else (previous, argument)
        previous = argument


def _files_in(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    return sorted(os.path.join(parent, name) for parent, _directories, names in os.walk(path) for name in names)


def _digest(paths: Iterable[str]) -> str:
    contents = [(path, content) for path in paths if (content := _content(path))]
    return hashlib.sha256(repr(contents).encode()).hexdigest()


def _content(path: str) -> bytes:
    """Return nothing for what is not a readable file. Most arguments and variables name none."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return b""
        if status.st_size > _LARGEST_READ:
            return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}".encode()
        with open(path, "rb") as file:
            return file.read()
    except (OSError, ValueError):
        return b""
