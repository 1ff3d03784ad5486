"""The settings that run a playbook under Mitogen, which keeps one interpreter for all of a host's tasks."""

import importlib.util
from pathlib import Path


def mitogen_environment():
    package = Path(importlib.util.find_spec("ansible_mitogen").origin).parent
    return {"ANSIBLE_STRATEGY_PLUGINS": package / "plugins/strategy", "ANSIBLE_STRATEGY": "mitogen_linear"}
