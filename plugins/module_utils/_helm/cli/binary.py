"""The helm binary: its version, its environment, and how it reports."""

from __future__ import annotations

import copy
import decimal
import functools
import json
import re
from dataclasses import dataclass
from typing import Any

from ansible.module_utils.common.process import get_bin_path

from ..._cluster.client.secret_errors import without_quoted_values
from ..._runtime.errors import CoreException
from ..._runtime.process import run_program
from .command import Word, actual, mask_urls, shown
from .versions import MINIMUM_VERSIONS, is_at_least

BINARY_OPTIONS = {"binary_path": {"type": "path"}}
FAILURE = "Failure when executing Helm command."

_VERSION = re.compile(r'(?:Version|SemVer):"v?(\d+\.\d+[^"]*)')
# From Helm 4.2.1, a download from a registry reports on standard output, ahead of the real output.
_PROGRESS = re.compile(r"(?:(?:Pulled|Pushed|Digest): .*\n|.* contains an underscore\.\n\n(?:.+\n){4})*")


@dataclass(frozen=True)
class Call:
    command: str
    rc: int = 0
    stdout: str = ""
    stderr: str = ""

    @property
    def output(self) -> str:
        """Standard output without the progress of a download."""
        return _PROGRESS.sub("", self.stdout, count=1)

    @property
    def error(self) -> str:
        """Helm's error on one line, without the warnings that it printed before."""
        start = max(self.stderr.find("Error: "), 0)
        return " ".join(self.stderr[start:].split())

    @property
    def fields(self) -> dict[str, Any]:
        return {"command": self.command, "stdout": self.stdout, "stderr": self.stderr}

    @property
    def fields_with_rc(self) -> dict[str, Any]:
        return {**self.fields, "rc": self.rc}


def without_secrets(error: str) -> str:
    """Helm's errors quote URLs with their passwords, and the server's answer about a Secret with its values."""
    return mask_urls(without_quoted_values(error) if "Secret" in error else error)


def parse_json(text: str) -> Any:
    return json.loads(text, parse_int=_number, parse_float=_number)


def _number(text: str) -> int | float:
    """Read a number as helm reads it back from its storage, as a float, and as helm would then print it."""
    number = float(text)
    if number.is_integer() and abs(number) < 1e21:
        return int(decimal.Decimal(repr(number)))
    return number


class Helm:
    def __init__(self, binary_path: str | None) -> None:
        try:
            self.path: str = binary_path or get_bin_path("helm")
        except ValueError as error:
            raise CoreException(error) from error
        self.environment: dict[str, str] = {}

    def with_environment(self, **variables: str) -> Helm:
        other = copy.copy(self)
        other.environment = {**self.environment, **variables}
        other.__dict__.pop("settings", None)
        return other

    def planned(self, *words: Word) -> Call:
        """Describe a call without making it."""
        return Call(shown([self.path, *words]))

    def attempt(self, *words: Word, stdin: str = "") -> Call:
        command = self.planned(*words).command
        try:
            done = run_program([self.path, *actual(words)], stdin=stdin, environment=self.environment)
        except CoreException as error:
            raise CoreException(error, **error.fields, command=command, stdout="", stderr="") from error
        stdout = without_secrets(done.stdout) if done.rc else done.stdout
        return Call(command, done.rc, stdout, without_secrets(done.stderr))

    def run(self, *words: Word, stdin: str = "") -> Call:
        return self.checked(self.attempt(*words, stdin=stdin))

    def checked(self, call: Call) -> Call:
        if call.rc:
            self.require_supported()
            message = f"{FAILURE} Exited {call.rc}.\nstdout: {call.stdout}\nstderr: {call.stderr}"
            raise CoreException(message, **call.fields)
        return call

    def parsed(self, call: Call) -> Any:
        """Read the JSON that a successful call printed. It may hold secrets, so an error leaves it out."""
        lines = [line for line in self.checked(call).stdout.split("\n") if line.startswith(("{", "[", "null"))]
        try:
            return parse_json(lines[-1])
        except (IndexError, ValueError):
            self.require_supported()
            raise CoreException("Helm did not print the expected JSON", command=call.command) from None

    @functools.cached_property
    def version(self) -> str:
        """Asking costs a process, so do it only where the answer matters."""
        call = self.attempt("version")
        found = _VERSION.search(call.stdout)
        if not found:
            raise CoreException("Unable to determine Helm version", **call.fields)
        return found[1]

    def supports(self, feature: str) -> bool:
        return is_at_least(self.version, MINIMUM_VERSIONS[feature])

    def too_old_for(self, feature: str) -> str | None:
        """Return a message if this helm lacks the feature."""
        if self.supports(feature):
            return None
        return f"{feature} requires helm >= {MINIMUM_VERSIONS[feature]}, current version is {self.version}"

    def require(self, prefix: str = "", /, **options: object) -> None:
        """Fail if one of these options is set, and needs a newer helm."""
        for option, value in options.items():
            if value and (message := self.too_old_for(option)):
                raise CoreException(prefix + message)

    def require_supported(self, minimum: str = "3.0.0") -> None:
        if not is_at_least(self.version, minimum):
            raise CoreException(f"Helm version must be >= {minimum}, current version is {self.version}")

    @functools.cached_property
    def settings(self) -> dict[str, str]:
        """Helm's own, such as where it keeps its files."""
        return dict(re.findall(r'^(\w+)="(.*)"$', self.run("env").stdout, re.MULTILINE))
