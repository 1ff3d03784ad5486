"""Makes this process helm's post-renderer, so that `patches` need no program on the host.

Helm starts a small client, which passes the manifest through a private socket.
"""

from __future__ import annotations

import contextlib
import os
import socketserver
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..._runtime.errors import CoreException
from ..chart.values import encode
from ..cli.binary import Helm
from .patches import Patch, patched_manifest

_PLUGIN = "kubernetes-core-patches"
_CLIENT = """\
import os, socket, sys
os.chdir(os.path.dirname(__file__))
with socket.socket(socket.AF_UNIX) as task:
    task.connect("socket")
    task.sendall(sys.stdin.buffer.read())
    task.shutdown(socket.SHUT_WR)
    manifest, end, _ = task.makefile("rb").read().rpartition(b"\\0")
sys.stdout.buffer.write(manifest)
sys.exit(0 if end else "The task's patches could not be applied.")
"""
_POLL_SECONDS = 0.02


class Patcher:
    def __init__(self, helm: Helm, directory: str, patches: Sequence[Patch], namespace: str) -> None:
        self._patches = patches
        self._namespace = namespace
        # Why the patches did not fit the last manifest. Helm 4 drops a post-renderer's error.
        self.refusal = ""
        client = Path(directory, "client.py")
        client.write_text(_CLIENT)
        arguments = ["-I", "-S", str(client)]
        if helm.supports("post-renderer plugins"):
            _write_plugin(Path(directory, "plugins", _PLUGIN), arguments)
            self.helm = helm.with_environment(HELM_PLUGINS=f"{directory}/plugins:{helm.settings['HELM_PLUGINS']}")
            self.flags = [f"--post-renderer={_PLUGIN}"]
        else:
            self.helm = helm
            self.flags = [f"--post-renderer={sys.executable}", *(f"--post-renderer-args={each}" for each in arguments)]

    def answer(self, manifest: bytes) -> bytes:
        """A whole answer ends with a null byte."""
        self.refusal = ""
        try:
            patched = patched_manifest(manifest.decode(errors="surrogateescape"), self._patches, self._namespace)
        except CoreException as error:
            self.refusal = str(error)
            return b""
        return patched.encode(errors="surrogateescape") + b"\0"


def _write_plugin(directory: Path, arguments: list[str]) -> None:
    description = {
        "apiVersion": "v1",
        "type": "postrenderer/v1",
        "name": _PLUGIN,
        "version": "1.0.0",
        "runtime": "subprocess",
        "runtimeConfig": {"platformCommand": [{"command": sys.executable, "args": arguments}]},
    }
    directory.mkdir(parents=True)
    (directory / "plugin.yaml").write_bytes(encode(description))


@contextlib.contextmanager
def patching(helm: Helm, patches: Sequence[Patch], namespace: str) -> Iterator[Patcher | None]:
    if not patches:
        yield None
        return

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            with contextlib.suppress(OSError):  # Helm was stopped.
                self.wfile.write(patcher.answer(self.rfile.read()))

    # The task's own directory may be deeper than a socket's path allows. Nothing secret is written here.
    with tempfile.TemporaryDirectory() as directory:
        patcher = Patcher(helm, directory, patches, namespace)
        with socketserver.UnixStreamServer(os.path.join(directory, "socket"), Handler) as server:
            threading.Thread(target=server.serve_forever, args=[_POLL_SECONDS], daemon=True).start()
            try:
                yield patcher
            finally:
                server.shutdown()
