"""Gives the harness a registered result, and holds the playbook until the cluster is ready for the next task."""

import json
import socket

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        with socket.socket(socket.AF_UNIX) as harness:
            harness.connect(self._task.args["socket"])
            harness.sendall(json.dumps(task_vars["outcome"], default=_as_text).encode() + b"\n")
            harness.recv(1)
        return {"changed": False}


def _as_text(value):
    """From ansible-core 2.19, warnings and errors are objects until a template reads them."""
    return value.event.msg if hasattr(value, "event") else str(value)
