"""Other people's collections, taken from PyPI's ansible package into the cache."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

from .workspace import CACHE

_PACKAGE = "ansible==14.5.0"
_PATHS = {"reference": ("kubernetes/core",), "downstream": ("kubevirt/core", "community/okd")}


def reference() -> Path:
    """Return a collections path with kubernetes.core 6.6.0, which is only ever run, for comparison."""
    return _fetched() / "reference"


def downstream() -> Path:
    """Return a collections path with kubevirt.core and community.okd, and without kubernetes.core."""
    return _fetched() / "downstream"


def _fetched() -> Path:
    root = CACHE / _PACKAGE.replace("==", "-")
    if not root.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            # The source archive, because the wheel lacks the collections' tests.
            options = ["--quiet", "--no-deps", "--no-binary=ansible", "--ignore-requires-python", "--dest", work]
            subprocess.run([sys.executable, "-m", "pip", "download", *options, _PACKAGE], check=True)
            (archive,) = Path(work).glob("*.tar.gz")
            for name, collections in _PATHS.items():
                target = Path(work, "unpacked", name)
                target.mkdir(parents=True)
                members = [f"*/ansible_collections/{collection}/*" for collection in collections]
                tar = ["tar", "-xzf", str(archive), "-C", str(target), "--strip-components=1", "--wildcards"]
                subprocess.run([*tar, *members], check=True)
            Path(work, "unpacked").rename(root)
    return root
