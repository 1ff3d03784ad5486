"""An SSH server on loopback, and the settings that run a playbook under Mitogen."""

from __future__ import annotations

import contextlib
import getpass
import importlib.util
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from .cluster import free_ports

# Run by root, sshd needs /run/sshd, which it gets in a private /run.
_WITH_PRIVATE_RUN = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs tmpfs /run && mkdir /run/sshd && exec "$@"', "-"]


@contextlib.contextmanager
def server(directory: Path) -> Iterator[dict[str, object]]:
    """Yield the inventory variables of a server that lets this user in with a new key. Its home is `directory/home`."""
    (port,) = free_ports(1)
    key, home = directory / "key", directory / "home"
    home.mkdir()
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], stdin=subprocess.DEVNULL, check=True)
    options = ["ListenAddress=127.0.0.1", "PidFile=none", "StrictModes=no", f"AuthorizedKeysFile={key}.pub"]
    options += ["Subsystem=sftp internal-sftp", f"SetEnv=HOME={home}"]
    program = shutil.which("sshd", path="/usr/sbin:/usr/bin") or "sshd"
    command = [program, "-D", "-e", "-f", "/dev/null", "-h", str(key), "-p", str(port)]
    command += [f"-o{option}" for option in options]
    if os.geteuid() == 0:
        command = [*_WITH_PRIVATE_RUN, *command]
    client = "-F /dev/null -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no"
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while not _is_listening(port):
                if process.poll() is not None:
                    raise RuntimeError(f"sshd has ended with {process.returncode}")
                time.sleep(0.05)
            yield {
                "ansible_host": "127.0.0.1",
                "ansible_port": port,
                "ansible_user": getpass.getuser(),
                "ansible_ssh_private_key_file": str(key),
                # As in Ansible's default, tasks share one connection.
                "ansible_ssh_args": f"{client} -o ControlMaster=auto -o ControlPersist=5s",
                "ansible_control_path": str(directory / "socket"),
                "ansible_host_key_checking": False,
                "ansible_python_interpreter": sys.executable,
            }
        finally:
            process.terminate()


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def mitogen_environment() -> dict[str, str]:
    """Mitogen keeps one interpreter for all of a host's tasks."""
    found = importlib.util.find_spec("ansible_mitogen")
    if found is None or found.origin is None:
        raise RuntimeError("Mitogen is not installed")
    plugins = Path(found.origin).parent / "plugins/strategy"
    return {"ANSIBLE_STRATEGY_PLUGINS": str(plugins), "ANSIBLE_STRATEGY": "mitogen_linear"}
