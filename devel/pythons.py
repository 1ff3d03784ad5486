"""Prints the Pythons for tox. No one version runs both the oldest and the newest ansible-core."""

from __future__ import annotations

from .programs import from_conda_forge

if __name__ == "__main__":
    print(*(from_conda_forge(f"python {version}.*") / "python" for version in ("3.11", "3.13")))
