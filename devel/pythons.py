"""`python -m devel.pythons VERSION...` prints the path of each of these Pythons, which it installs on first use."""

from __future__ import annotations

import sys

from .programs import from_conda_forge

if __name__ == "__main__":
    print(*(from_conda_forge(f"python {version}.*") / "python" for version in sys.argv[1:]))
