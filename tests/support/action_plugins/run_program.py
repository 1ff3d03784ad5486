"""Does what `command` does on the controller, without the third of a second that it takes to start a module."""

import os
import subprocess

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        environment = {}
        self._compute_environment_string(environment)
        done = subprocess.run(
            [str(word) for word in self._task.args["argv"]],
            env={**os.environ, **{name: str(value) for name, value in environment.items()}},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        output = {"stdout": done.stdout.rstrip("\r\n"), "stderr": done.stderr.rstrip("\r\n")}
        status = {"changed": True, "failed": done.returncode != 0, "rc": done.returncode}
        return {**status, **output, "stdout_lines": output["stdout"].splitlines()}
