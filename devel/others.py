"""The collections that run beside this checkout: those of PyPI's ansible package, and our own earlier commits."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
import urllib.parse
import urllib.request
from pathlib import Path

from .workspace import CACHE, CHECKOUT

_PACKAGE = "ansible-14.5.0"
_PATHS = {"reference": ("kubernetes/core",), "downstream": ("kubevirt/core", "community/okd")}


def reference() -> Path:
    """Return a collections path with kubernetes.core 6.6.0, which is only ever run, for comparison."""
    return _fetched() / "reference"


def downstream() -> Path:
    """Return a collections path with kubevirt.core and community.okd, and without kubernetes.core."""
    return _fetched() / "downstream"


def at_commit(commit: str, directory: Path) -> Path:
    """Make the directory a collections path with this collection as it was at the commit."""
    collection = directory / "ansible_collections/kubernetes/core"
    collection.mkdir(parents=True)
    archive = subprocess.check_output(["git", "-C", CHECKOUT, "archive", commit, "plugins", "meta", "galaxy.yml"])
    subprocess.run(["tar", "-xC", collection], input=archive, check=True)
    return directory


def _fetched() -> Path:
    root = CACHE / _PACKAGE
    if not root.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            archive = Path(work, "ansible.tar.gz")
            urllib.request.urlretrieve(_source_archive(), archive)
            for name, collections in _PATHS.items():
                target = Path(work, "unpacked", name)
                target.mkdir(parents=True)
                members = [f"*/ansible_collections/{collection}/*" for collection in collections]
                tar = ["tar", "-xzf", str(archive), "-C", str(target), "--strip-components=1", "--wildcards"]
                subprocess.run([*tar, *members], check=True)
            Path(work, "unpacked").rename(root)
    return root


def _source_archive() -> str:
    """Return its URL. The wheel lacks the collections' tests, and pip takes minutes to inspect the source."""
    page = f"{os.environ.get('PIP_INDEX_URL', 'https://pypi.org/simple').rstrip('/')}/ansible/"
    with urllib.request.urlopen(page) as response:
        (link,) = re.findall(rf'href="([^"#]*{re.escape(_PACKAGE)}\.tar\.gz)', response.read().decode())
    return urllib.parse.urljoin(page, str(link))


if __name__ == "__main__":
    _fetched()
