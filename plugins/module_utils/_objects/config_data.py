"""k8s_config: a ConfigMap or Secret from files and literals, as `kubectl create` makes it."""

from __future__ import annotations

import base64
import codecs
import os
import random
import re
import ssl
import string
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from .._runtime.data import Object, without_none
from .._runtime.errors import CoreException
from .._runtime.module import Params, Warn
from .hashes import go_json
from .scalars import scalar_text

# The server's limit for all values of one object.
MAX_BYTES = 2**20

_DEFAULT_LENGTH = 32
_DEFAULT_CHARACTERS = string.ascii_letters + string.digits
_MAX_LENGTH = 4096

_IMPLIED_TYPES = {"tls": "kubernetes.io/tls", "docker_registry": "kubernetes.io/dockerconfigjson"}
_PEM_START = b"-----BEGIN "
_KEY = re.compile(r"(?!\.\.|\.$)[-._a-zA-Z0-9]{1,253}")
_MEANT_FOR_A_SHELL = re.compile(r"""^\s|\s$|\s#|^(["']).*\1$""")
_VARIABLE = re.compile(r"[-._a-zA-Z][-._a-zA-Z0-9]*")


def split_source(source: str) -> tuple[str | None, str]:
    """Split `key=path`. Text before `=` that is no valid key belongs to the path."""
    key, equals, path = source.partition("=")
    return (key, path) if equals and _KEY.fullmatch(key) else (None, source)


def directory_files(directory: str) -> list[str]:
    try:
        return sorted(entry.path for entry in os.scandir(directory) if entry.is_file())
    except OSError as error:
        raise CoreException(f"Failed to read a source: {error}") from error


def link_warning(file: str) -> str:
    return (
        f"{file} is a symbolic link, and the content of its target is stored. kubectl leaves such links out. "
        "List the files one by one to choose."
    )


@dataclass(frozen=True)
class ConfigSources:
    kind: str
    # The type of a Secret, unless it is the server's default.
    secret_type: str | None
    labels: Object | None
    annotations: Object | None
    files: tuple[str, ...]
    env_files: tuple[str, ...]
    literals: Object
    tls: Object | None
    docker_registry: Object | None
    generate: Object

    @classmethod
    def of(cls, params: Params) -> ConfigSources:
        secret_only = [option for option in ("type", "tls", "docker_registry", "generate") if params[option]]
        kind = params["kind"] or ("Secret" if secret_only else "ConfigMap")
        if kind == "ConfigMap" and secret_only:
            raise CoreException(f"{secret_only[0]} cannot be used with kind=ConfigMap")
        implied_type = next((name for option, name in _IMPLIED_TYPES.items() if params[option]), None)
        return cls(
            kind=kind,
            secret_type=params["type"] or implied_type,
            labels=params["labels"],
            annotations=params["annotations"],
            files=tuple(params["files"] or ()),
            env_files=tuple(params["env_files"] or ()),
            literals={str(key): value for key, value in (params["literals"] or {}).items()},
            tls=params["tls"],
            docker_registry=params["docker_registry"],
            generate={str(key): settings for key, settings in (params["generate"] or {}).items()},
        )

    def build(self, name: str, namespace: str, warn: Warn) -> Object:
        values: dict[str, bytes] = {}
        for key, value in self._values(warn):
            if not _KEY.fullmatch(key):
                raise CoreException(f"{key!r} is not a valid key: it may have only letters, digits, '-', '_' and '.'")
            if key in values:
                raise CoreException(f"The key {key} comes from more than one source")
            values[key] = value
            if sum(map(len, values.values())) > MAX_BYTES:
                raise CoreException(f"With the key {key}, the values are larger than the server's limit of 1 MiB")
        metadata = {"name": name, "namespace": namespace, "labels": self.labels, "annotations": self.annotations}
        document = {"apiVersion": "v1", "kind": self.kind, "metadata": without_none(metadata)}
        if self.kind == "Secret":
            return without_none({**document, "type": self.secret_type, "data": _encoded(values)})
        text = {key: value.decode() for key, value in values.items() if _is_text(value)}
        binary = _encoded({key: value for key, value in values.items() if key not in text})
        return without_none({**document, "data": text or None, "binaryData": binary or None})

    def _values(self, warn: Warn) -> Iterator[tuple[str, bytes]]:
        for source in self.files:
            yield from _from_path(*split_source(source), warn)
        for path in self.env_files:
            yield from _from_env_file(os.path.expanduser(path), warn)
        for key, value in self.literals.items():
            yield key, scalar_text(f"The literal {key}", value).encode()
        if self.tls:
            yield from _from_key_pair(self.tls["cert"], self.tls["key"])
        if self.docker_registry:
            yield ".dockerconfigjson", _docker_config(self.docker_registry)
        for key, settings in self.generate.items():
            yield key, _random_text(f"generate: {key}", {} if settings is None else settings).encode()


def _random_text(subject: str, settings: object) -> str:
    if not isinstance(settings, dict) or not set(settings) <= {"length", "characters"}:
        raise CoreException(f"{subject} takes a mapping with only length and characters, such as {{length: 32}}")
    length = str(settings.get("length", _DEFAULT_LENGTH))
    if not (length.isdecimal() and 1 <= int(length) <= _MAX_LENGTH):
        raise CoreException(f"{subject}: length must be a whole number from 1 to {_MAX_LENGTH}")
    characters = settings.get("characters", _DEFAULT_CHARACTERS)
    if not isinstance(characters, str) or len(set(characters)) < 2:
        raise CoreException(f"{subject}: characters must be text with at least two different characters")
    return "".join(random.SystemRandom().choices(sorted(set(characters)), k=int(length)))


def _from_path(key: str | None, path: str, warn: Warn) -> Iterator[tuple[str, bytes]]:
    path = os.path.expanduser(path)
    if not os.path.isdir(path):
        yield key or os.path.basename(path), _read(path)
    elif key:
        raise CoreException(f"{path} is a directory, whose files cannot share the key {key}")
    else:
        for file in directory_files(path):
            if os.path.islink(file):
                warn(link_warning(file))
            yield os.path.basename(file), _read(file)


def _from_env_file(path: str, warn: Warn) -> Iterator[tuple[str, bytes]]:
    """Values are taken as they stand, quotes included. A name alone takes its value from the environment."""
    data = _read(path)
    if not _is_text(data) or b"\0" in data:
        raise CoreException(f"The env file {path} must be saved in the UTF-8 encoding")
    for number, line in enumerate(re.split(r"\r\n|\r|\n", data.decode()), 1):
        name, equals, value = line.removeprefix("\ufeff").lstrip().partition("=")
        if name.startswith("#") or not (name or equals):
            continue
        if not _VARIABLE.fullmatch(name):
            raise CoreException(f"{path}, line {number}: expected NAME=value")
        if _MEANT_FOR_A_SHELL.search(value):
            warn(
                f"{path}, line {number}: as with kubectl, quotes, outer spaces and a # are part of the value of {name}"
            )
        yield name, (value if equals else os.environ.get(name, "")).encode()


def _from_key_pair(certificate: str, key: str) -> list[tuple[str, bytes]]:
    pair = [("tls.crt", _read(certificate)), ("tls.key", _read(key))]
    pair = [(name, data.replace(codecs.BOM_UTF8, b"")) for name, data in pair]
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.set_ciphers("DEFAULT:@SECLEVEL=0")  # Whether the key is strong enough is not ours to say.
    try:
        context.load_cert_chain(certificate, key, password="")
    except ssl.SSLError as error:
        raise CoreException(f"{certificate} and {key} are not a PEM certificate and its key: {error}") from error
    return pair


def _docker_config(registry: Mapping[str, Any]) -> bytes:
    entry = without_none({key: registry[key] for key in ("username", "password", "email")})
    entry["auth"] = base64.b64encode(f"{registry['username']}:{registry['password']}".encode()).decode()
    return go_json({"auths": {registry["server"]: entry}}).encode()


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CoreException(f"Failed to read a source: {error}") from error
    if len(data) > MAX_BYTES:
        raise CoreException(f"{path} is larger than the server's limit of 1 MiB")
    # Go programs skip a PEM block that begins with a byte order mark. Each file of a joined chain may have had one.
    if data.removeprefix(codecs.BOM_UTF8).startswith(_PEM_START):
        return data.replace(codecs.BOM_UTF8 + _PEM_START, _PEM_START)
    return data


def _is_text(value: bytes) -> bool:
    try:
        value.decode()
    except UnicodeDecodeError:
        return False
    return True


def _encoded(values: Mapping[str, bytes]) -> dict[str, str]:
    return {key: base64.b64encode(value).decode() for key, value in values.items()}
