"""Runs a kubeconfig's `exec` credential plugin, and reads its ExecCredential."""

from __future__ import annotations

import base64
import datetime
import json
import math
import os
import re
import selectors
import subprocess
import sys
import time
from dataclasses import dataclass, field

from ..._objects.input.limits import read_file
from ..._runtime.data import Object, dig, without_none
from ..._runtime.errors import CoreException
from ..._runtime.masking.credentials import kubeconfig_secrets, scrub
from .context import Context
from .kubeconfig import Entry, as_text

# Long enough for a login in the browser.
_TIMEOUT = 300
# After this much silence, a prompt is shown even if its line is not finished.
_PROMPT_DELAY = 0.2
_CLUSTER_INFO = ("server", "tls-server-name", "insecure-skip-tls-verify", "certificate-authority-data", "proxy-url")


@dataclass(frozen=True, repr=False)
class PluginStatus:
    token: str | None
    certificate: str | None
    key: str | None
    expires: float
    # Whether another task has obtained it.
    reused: bool = field(default=False, compare=False)


@dataclass
class _Stderr:
    """Keeps what a plugin prints there, and shows it line by line: it may be a code that the user must enter."""

    secrets: set[str]
    data: bytearray = field(default_factory=bytearray)
    shown: int = 0

    def add(self, chunk: bytes) -> None:
        self.data += chunk
        self._show_up_to(self.data.rfind(b"\n") + 1)

    def show_rest(self) -> None:
        self._show_up_to(len(self.data))

    def failure(self, message: str) -> CoreException:
        text = self._masked(self.data)
        return CoreException(f"{message}: {text}" if text else message)

    def _show_up_to(self, end: int) -> None:
        if end > self.shown:
            _show_on_controller(self._masked(self.data[self.shown : end]))
            self.shown = end

    def _masked(self, data: bytearray) -> str:
        return str(scrub(data.decode(errors="replace").strip(), self.secrets))


def _show_on_controller(text: str) -> None:
    """A module in a process of its own has no way to reach the user before it ends."""
    display = sys.modules.get("ansible.utils.display")
    if display and text:
        display.Display().display(text, stderr=True, screen_only=True)


def run_plugin(context: Context) -> PluginStatus:
    plugin = context.user.with_absolute_paths()["exec"]
    command = dig(plugin, "command")
    if not command:
        raise CoreException(f"the credential plugin of the user {context.user.name} has no command")
    failed = f"the credential plugin {command}"
    stderr = _Stderr(set(kubeconfig_secrets(plugin)))
    with _start(plugin, context) as process:
        try:
            stdout = _read_output(process, stderr)
        except subprocess.TimeoutExpired:
            raise stderr.failure(f"{failed} did not finish within {_TIMEOUT} seconds") from None
        finally:
            process.kill()
            stderr.show_rest()
    if process.returncode:
        raise stderr.failure(f"{failed} failed with exit code {process.returncode}")
    try:
        return _parse_status(json.loads(stdout))
    except ValueError as error:
        raise stderr.failure(f"{failed} printed no valid ExecCredential: {error}") from None


def command_line(plugin: Object) -> list[str]:
    return [as_text(word) for word in (plugin["command"], *(plugin.get("args") or []))]


def own_variables(plugin: Object) -> dict[str, str]:
    """Return the environment variables that the kubeconfig sets for the plugin."""
    named = [variable for variable in plugin.get("env") or [] if as_text(dig(variable, "name"))]
    return {as_text(variable["name"]): as_text(variable.get("value")) for variable in named}


def _start(plugin: Object, context: Context) -> subprocess.Popen[bytes]:
    argv = command_line(plugin)
    environment = {**os.environ, **own_variables(plugin)}
    environment["KUBERNETES_EXEC_INFO"] = json.dumps(_exec_info(plugin, context.cluster))
    try:
        return subprocess.Popen(
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=environment,
        )
    except (OSError, ValueError) as error:
        hint = plugin.get("installHint") or ""
        message = f"the credential plugin {argv[0]} failed: Error executing command: {error} {hint}"
        raise CoreException(message.strip()) from error


def _read_output(process: subprocess.Popen[bytes], stderr: _Stderr) -> bytes:
    """Return stdout once the plugin has ended. A browser that it has started may hold its pipes open for longer."""
    deadline = time.monotonic() + _TIMEOUT
    stdout = bytearray()
    with selectors.DefaultSelector() as selector:
        for stream, receive in ((process.stdout, stdout.extend), (process.stderr, stderr.add)):
            if stream:
                selector.register(stream, selectors.EVENT_READ, receive)
        while selector.get_map() and time.monotonic() < deadline:
            has_ended = process.poll() is not None
            ready = selector.select(_PROMPT_DELAY)
            if has_ended and not ready:
                break
            if not ready:
                stderr.show_rest()
            for pipe, _events in ready:
                if chunk := os.read(pipe.fd, 2**16):
                    pipe.data(chunk)
                else:
                    selector.unregister(pipe.fileobj)
    process.wait(max(deadline - time.monotonic(), 0))
    return bytes(stdout)


def _exec_info(plugin: Object, cluster: Entry) -> Object:
    spec: Object = {"interactive": False}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = without_none({key: cluster.values.get(key) for key in _CLUSTER_INFO})
        if authority := cluster.path("certificate-authority"):
            spec["cluster"]["certificate-authority-data"] = base64.b64encode(read_file(authority)).decode()
        for extension in cluster.values.get("extensions") or []:
            if dig(extension, "name") == "client.authentication.k8s.io/exec":
                spec["cluster"]["config"] = extension.get("extension")
    return {"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec}


def _parse_status(answer: object) -> PluginStatus:
    token = dig(answer, "status", "token")
    certificate = dig(answer, "status", "clientCertificateData")
    key = dig(answer, "status", "clientKeyData")
    if not token and not (certificate and key):
        raise ValueError("its status holds neither a token nor a certificate and key")
    return PluginStatus(token, certificate, key, _expiry(dig(answer, "status", "expirationTimestamp")))


def _expiry(timestamp: object) -> float:
    if not timestamp:
        return math.inf
    without_fraction = re.sub(r"\.\d+", "", str(timestamp))
    moment = datetime.datetime.strptime(without_fraction, "%Y-%m-%dT%H:%M:%S%z")
    # The year 1 is how a Go program prints a time that was never set.
    return math.inf if moment.year == 1 else moment.timestamp()
