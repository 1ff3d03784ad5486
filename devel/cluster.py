"""Starts the project's throwaway cluster.

`python -m devel.cluster COMMAND...` runs a command beside one, which the tests then use in place of starting their own.
"""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import programs

SHARED = "KUBERNETES_CORE_TEST_CLUSTER"


@dataclass(frozen=True)
class Cluster:
    """The directory also holds ca.crt, ca.key, admin.crt, admin.key, server.crt, server.key and log/."""

    directory: Path

    @property
    def kubeconfig(self) -> Path:
        return self.directory / "kubeconfig"

    @property
    def why_no_pods(self) -> str | None:
        reason = self.directory / "why-no-pods"
        return reason.read_text() if reason.exists() else None


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def _obstacle_to_node() -> str | None:
    if os.geteuid() != 0:
        return "the kubelet needs root"
    if subprocess.run(["unshare", "--net", "--mount", "--pid", "--fork", "true"], capture_output=True).returncode:
        return "this machine allows no new namespaces"
    return programs.from_debian(programs.NODE_PACKAGES)


@contextlib.contextmanager
def running(node: bool = True) -> Iterator[Cluster]:
    path = os.pathsep.join([str(programs.kubernetes()), os.environ["PATH"]])
    obstacle = _obstacle_to_node() if node else "no node was asked for"
    # Not under TMPDIR, which may be too long for a unix socket.
    directory = Path(tempfile.mkdtemp(prefix="k8s-", dir="/tmp"))
    if obstacle:
        (directory / "why-no-pods").write_text(obstacle)
    script = Path(__file__).with_name("cluster.sh")
    command = [str(script), "control-plane" if obstacle else "node", str(directory), *map(str, free_ports(3))]
    environment = {"PATH": path, "GOGC": os.environ.get("GOGC", "")}
    # A session of its own keeps Ctrl-C from interrupting the clean-up, which closing the pipe sets off.
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
    )
    try:
        if process.stdout is None or process.stdout.readline() != b"ready\n":
            raise RuntimeError("The test cluster did not start.")
        yield Cluster(directory)
    finally:
        process.communicate()


@contextlib.contextmanager
def shared_or_new() -> Iterator[Cluster]:
    if SHARED in os.environ:
        shared = Cluster(Path(os.environ[SHARED]))
        # Given a kubeconfig that is missing, kubectl and helm would go to their default address.
        if not shared.kubeconfig.is_file():
            raise RuntimeError(f"{SHARED} names a cluster that has ended. Unset it to get a new one.")
        yield shared
    else:
        with running() as cluster:
            yield cluster


def main(command: list[str]) -> int:
    with contextlib.suppress(KeyboardInterrupt), shared_or_new() as cluster:
        environment = {**os.environ, SHARED: str(cluster.directory), "KUBECONFIG": str(cluster.kubeconfig)}
        return subprocess.run(command, env=environment).returncode
    return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
