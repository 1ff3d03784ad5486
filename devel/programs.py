"""Installs the programs that the test cluster and the tests run: conda-forge's into the cache, Debian's with apt.

Each is installed on first use. `python -m devel.programs` installs them all at once.
"""

from __future__ import annotations

import asyncio
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .workspace import CACHE

_VERSION = os.environ.get("KUBERNETES_CORE_TEST_VERSION", "1.34")
KUBERNETES = ("etcd", *(f"kubernetes-{part} {_VERSION}.*" for part in ("server", "node", "client")), "openssl")
HELM_VERSIONS = {"3.9": "3.9.0", "3": "3.19", "4": "4.2"}

# Debian package -> a program or file that shows it is there.
NODE_PACKAGES = {
    "busybox-static": "/usr/share/doc/busybox-static",
    "containerd": "containerd",
    "containernetworking-plugins": "/usr/lib/cni/ptp",
    "iproute2": "ip",
    "runc": "runc",
    "socat": "socat",
}
SSH_PACKAGES = {"openssh-server": "sshd", "openssh-client": "ssh"}
BARE_HOST_PACKAGES = {f"python3-{name}": f"/usr/lib/python3/dist-packages/{name}" for name in ("yaml", "urllib3")}
_OTHER_TEST_PACKAGES = {"docker-registry": "docker-registry", "git": "git", "redis-tools": "redis-cli"}


def kubernetes() -> Path:
    return from_conda_forge(*KUBERNETES)


def helm(line: str) -> Path:
    return from_conda_forge(f"kubernetes-helm {HELM_VERSIONS[line]}.*")


def kustomize() -> Path:
    return from_conda_forge("kustomize")


def oldest_python() -> Path:
    """Return the oldest Python on which modules run, with their libraries."""
    return from_conda_forge("python 3.9.*", "python-kubernetes") / "python"


def from_conda_forge(*specs: str) -> Path:
    """Return the directory that holds these packages' programs, installing them on first use."""
    prefix = CACHE / "conda" / hashlib.sha256(" ".join(specs).encode()).hexdigest()[:12]
    complete = prefix / ".complete"
    if not complete.exists():
        prefix.mkdir(parents=True, exist_ok=True)
        with open(prefix.with_suffix(".lock"), "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                print("Installing from conda-forge:", ", ".join(specs), file=sys.stderr)
                asyncio.run(_install(specs, prefix))
                complete.touch()
    return prefix / "bin"


async def _install(specs: tuple[str, ...], prefix: Path) -> None:
    import rattler

    gateway = rattler.Gateway(cache_dir=CACHE / "conda/index")
    virtual = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=virtual)
    await rattler.install(records, prefix, cache_dir=CACHE / "conda/packages", show_progress=False)


def from_debian(packages: Mapping[str, str]) -> str | None:
    """Install those of the packages that are missing. Return why that cannot be done here, or None."""
    search = f"{os.environ['PATH']}:/usr/sbin:/sbin"
    missing = [name for name, sign in packages.items() if not (os.path.exists(sign) or shutil.which(sign, path=search))]
    if not missing:
        return None
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        return f"installing {', '.join(missing)} takes root and apt-get"
    print("Installing with apt-get:", ", ".join(missing), file=sys.stderr)
    environment = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "apt.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for arguments in (["update"], ["install", "--yes", "--no-install-recommends", *missing]):
            subprocess.run(["apt-get", "-qq", *arguments], env=environment, stdout=subprocess.DEVNULL, check=True)
    return None


def _install_all() -> str | None:
    packages = {**NODE_PACKAGES, **SSH_PACKAGES, **BARE_HOST_PACKAGES, **_OTHER_TEST_PACKAGES}
    with ThreadPoolExecutor() as threads:
        obstacle = threads.submit(from_debian, packages)
        kubernetes()
        for line in HELM_VERSIONS:
            helm(line)
        kustomize()
        oldest_python()
        return obstacle.result()


if __name__ == "__main__":
    sys.exit(_install_all())
