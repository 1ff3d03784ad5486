"""Runs tasks through ansible-playbook and returns what they registered."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import yaml

from benchmarks.meter import metered

FAILS = {"ignore_errors": True}
CHECK = {"check_mode": True}
DIFF = {"diff": True}

_HERE = Path(__file__).parent
_PLAYBOOK_TIMEOUT = 600


def task(module, /, **arguments):
    """Build a task of this collection, unless the name gives another. Add keywords as in `task(...) | FAILS`."""
    return {module if "." in module else f"kubernetes.core.{module}": arguments}


def command(*argv):
    """Build a task that runs a program between two others, such as kubectl playing another writer."""
    return {"run_program": {"argv": [str(word) for word in argv]}}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


class Player:
    """Call it with tasks to get a result for each. A task must fail exactly if it is marked `| FAILS`.

    The playbook lies and runs in `directory`. Later tasks can use earlier results as `r0`, `r1` and so on.
    """

    # The directory in which the runs of one pytest session share the payloads of modules.
    payloads = None

    def __init__(self, directory, environment):
        self.directory = directory
        self.environment = {
            **environment,
            "ANSIBLE_ACTION_PLUGINS": str(_HERE / "action_plugins"),
            "ANSIBLE_CONFIG": str(_HERE / "ansible.cfg"),
        }
        self.output = ""

    def __call__(self, *tasks, args=(), env=None, **play_keywords):
        saved = self.directory / "results.json"
        saved.unlink(missing_ok=True)
        names = [f"r{number}" for number in range(len(tasks))]
        steps = [{**step, "register": name} for step, name in zip(tasks, names)]
        save = {"save_results": {"names": names, "dest": str(saved)}}
        done = self.run(self.write({"tasks": [*steps, save], **play_keywords}), *args, env=env)
        assert done.returncode == 0, self.output[-4000:]
        results = json.loads(saved.read_text())
        saved.unlink()
        for number, (step, result) in enumerate(zip(tasks, results)):
            assert "Unexpected failure" not in str(result.get("msg")), result
            if step.get("ignore_errors"):
                assert result.get("failed"), f"task {number} should have failed: {result}"
        return results

    def named(self, tasks, **keywords):
        """Run a mapping of names to tasks in one playbook, and return the results under the same names."""
        return dict(zip(tasks, self(*({"name": name, **step} for name, step in tasks.items()), **keywords)))

    def one(self, step, **keywords):
        return self(step, **keywords)[0]

    def measure(self, *tasks):
        """Run tasks that must succeed, and return the cost of the whole ansible-playbook process."""
        figures = self.directory / "figures"
        assert self.run(self.write({"tasks": tasks}), figures=figures).returncode == 0, self.output[-4000:]
        return Cost(*map(float, figures.read_text().split()))

    def write(self, *plays):
        playbook = self.directory / "playbook.yml"
        plays = json.loads(json.dumps([{"hosts": "localhost", "gather_facts": False, **p} for p in plays], default=str))
        playbook.write_text(yaml.safe_dump(plays, allow_unicode=True, sort_keys=False), "utf-8")
        return playbook

    def start(self, playbook, *args, env=None, figures=None, **popen):
        argv = [Path(sys.executable).with_name("ansible-playbook"), playbook, *map(str, args)]
        variables = {**self.environment, **(env or {})}
        if figures:
            argv = metered(argv, figures)
        # Ansible knows a payload by its module's name, which the modules in the libraries of two tests may share.
        elif self.payloads and not (self.directory / "library").exists():
            payloads = self.payloads / hashlib.sha256(str(variables["ANSIBLE_COLLECTIONS_PATH"]).encode()).hexdigest()
            payloads.mkdir(parents=True, exist_ok=True)
            argv = [sys.executable, _HERE / "launcher.py", payloads, *argv]
        return subprocess.Popen(
            argv,
            cwd=self.directory,
            env={name: str(value) for name, value in variables.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            **popen,
        )

    def run(self, playbook, *args, env=None, **popen):
        """Run any playbook to its end. `output` then holds what it printed."""
        with self.start(playbook, *args, env=env, **popen) as process:
            try:
                self.output = process.communicate(timeout=_PLAYBOOK_TIMEOUT)[0]
            finally:
                process.kill()
        return process


def warnings_of(result):
    return " ".join(map(str, result.get("warnings", [])))


def entries(result):
    """Return the result for each document of a k8s task that had several."""
    return result["result"]["results"]
