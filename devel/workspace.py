"""Where the development tools keep things, all outside the checkout."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kubernetes-core-devel"

# Anything by which a client could reach a cluster, or take settings, that the caller did not name.
_FOREIGN = ("K8S_AUTH_", "KUBECONFIG", "KUBERNETES_", "HELM_", "ANSIBLE_")


def collections_path() -> Path:
    """Return a collections path in which kubernetes.core is this checkout."""
    root = CACHE / "checkouts" / hashlib.sha256(bytes(CHECKOUT)).hexdigest()[:12]
    link = root / "ansible_collections/kubernetes/core"
    link.parent.mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError):
        link.symlink_to(CHECKOUT)
    return root


def isolated_environment(home: Path, kubeconfig: Path, *program_directories: Path) -> dict[str, str]:
    """Return an environment for Ansible, helm and kubectl that knows this checkout and that one cluster."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith((*_FOREIGN, "XDG_"))}
    inherited.pop("PYTHONDONTWRITEBYTECODE", None)  # It makes every start of Ansible slow.
    inherited.pop("PYTHONUNBUFFERED", None)  # With it, Python reads a module from its pipe one byte at a time.
    path = [*program_directories, Path(sys.executable).parent, os.environ["PATH"]]
    return {
        **inherited,
        "HOME": str(home),
        "PATH": os.pathsep.join(map(str, path)),
        "KUBECONFIG": str(kubeconfig),
        "LC_ALL": "C.UTF-8",
        "ANSIBLE_COLLECTIONS_PATH": str(collections_path()),
        "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
        "ANSIBLE_INVENTORY_UNPARSED_WARNING": "false",
        "ANSIBLE_LOCALHOST_WARNING": "false",
        "ANSIBLE_PIPELINING": "true",
        "ANSIBLE_ASYNC_DIR": str(home / ".ansible_async"),
        "ANSIBLE_REMOTE_TEMP": str(home / ".ansible/tmp"),
    }


if __name__ == "__main__":
    print(collections_path())
