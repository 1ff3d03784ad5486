"""A stage with one version of helm, for the classes whose tests share a run."""

import json
import os
import shlex

import pytest
import yaml

from devel import programs
from tests.integration.helm.direct import DirectPlayer
from tests.integration.helm.helpers import HelmProgram, write_chart
from tests.support.playbook import task


class Scene:
    def __init__(self, stage, major):
        self.stage, self.major = stage, major
        self.ns, self.kube, self.directory = stage.ns, stage.kube, stage.directory
        environment = stage.play.environment
        environment["PATH"] = f"{programs.helm(major)}{os.pathsep}{environment['PATH']}"
        self.helm = HelmProgram(programs.helm(major) / "helm", {**environment, "HELM_NAMESPACE": stage.ns})

    def chart(self, *objects, name="demo", files=None, **metadata):
        """Write a chart of these objects, each a mapping or a template's text."""
        texts = [each if isinstance(each, str) else yaml.safe_dump(each, width=1000) for each in objects]
        files = {"templates/main.yaml": "---\n".join(texts), **(files or {})}
        return write_chart(self.directory / name, files, **metadata)

    def release(self, **options):
        return task("helm", **{"name": "a", "namespace": self.ns, "chart_ref": "./demo", **options})

    def rollback(self, **options):
        return task("helm_rollback", **{"name": "a", "namespace": self.ns, **options})

    def info(self, **options):
        return task("helm_info", **{"name": "a", "namespace": self.ns, **options})

    def kubectl(self, *calls):
        """A task in which kubectl plays another writer, or the witness. Each call is a list of arguments."""
        prefix = ["kubectl", f"--kubeconfig={self.kube.environment['KUBECONFIG']}", "-n", self.ns]
        lines = [shlex.join([*prefix, *map(_word, call)]) for call in calls]
        return task("ansible.builtin.shell", cmd=" && ".join(lines))

    def snapshot(self, *what):
        return self.kubectl(["get", *what, "--output=json", "--show-managed-fields"])

    def run(self, tasks, **keywords):
        return DirectPlayer(self.directory, self.stage.play.environment).named(tasks, **keywords)

    def run_playbook(self, tasks, **keywords):
        return self.stage.run(tasks, **keywords)

    def history(self, name="a"):
        return [(row["revision"], row["status"]) for row in json.loads(self.helm("history", name, "--output=json"))]


def _word(argument):
    return argument if isinstance(argument, str) else json.dumps(argument, indent=1)


def objects_of(snapshot):
    """Index the result of `Scene.snapshot` by `Kind/name`."""
    printed = json.loads(snapshot["stdout"])
    return {f"{item['kind']}/{item['metadata']['name']}": item for item in printed.get("items", [printed])}


class WithHelm:
    """A base for test classes. A subclass sets `major`."""

    @pytest.fixture(scope="class")
    @classmethod
    def scene(cls, stage):
        return Scene(stage, cls.major)
