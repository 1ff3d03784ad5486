"""Other people's collections, taken from PyPI's ansible package into the cache."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
import urllib.parse
import urllib.request
from pathlib import Path

from .workspace import CACHE

_PACKAGE = "ansible-14.5.0"
_PATHS = {"reference": ("kubernetes/core",), "downstream": ("kubevirt/core", "community/okd")}


def reference() -> Path:
    """Return a collections path with kubernetes.core 6.6.0, which is only ever run, for comparison."""
    return _fetched() / "reference"


def downstream() -> Path:
    """Return a collections path with kubevirt.core and community.okd, and without kubernetes.core."""
    return _fetched() / "downstream"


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
