"""Writes registered results to a file, so that a test sees them as a playbook does."""

import json
from pathlib import Path

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        results = [task_vars[name] for name in self._task.args["names"]]
        Path(self._task.args["dest"]).write_text(json.dumps(results, default=_as_text))
        return {"changed": False}


def _as_text(value):
    """From ansible-core 2.19, warnings and errors are objects until a template reads them."""
    return value.event.msg if hasattr(value, "event") else str(value)
