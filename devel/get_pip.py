"""Installs pip into an empty virtual environment from PyPI alone.

ansible-test would download a script for this from a host of Ansible's. ecosystem.sh puts this one in its cache instead.
"""

from __future__ import annotations

import subprocess
import sys

if __name__ == "__main__":
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([sys.executable, "-m", "ensurepip"], stdout=subprocess.DEVNULL, check=True)
    # Before Python 3.12 it comes with pip, and the import test would take it for part of the standard library.
    subprocess.run([*pip, "uninstall", "--yes", "setuptools"], check=True)
    subprocess.run([*pip, "install", *(word for word in sys.argv[1:] if word.startswith("pip=="))], check=True)
