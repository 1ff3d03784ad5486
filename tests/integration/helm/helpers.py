"""Charts for the tests, helm itself as their witness, and a wrapper that watches what the modules ask of it."""

import json
import shlex
import subprocess

import pytest
import yaml

from tests.support.playbook import command

# For what is not expected to depend on helm's version: the run with the other one is left to the slow tests.
mainly_helm_3 = pytest.mark.parametrize(
    "major", ["3", pytest.param("4", marks=pytest.mark.slow)], ids=["helm3", "helm4"]
)
mainly_helm_4 = pytest.mark.parametrize(
    "major", [pytest.param("3", marks=pytest.mark.slow), "4"], ids=["helm3", "helm4"]
)
every_helm = pytest.mark.parametrize("major", ["3.9", "3", "4"], ids=["helm3.9", "helm3", "helm4"])

through_ansible = pytest.mark.usefixtures("playbook")


def config_map(suffix="", metadata="", **data):
    """A template for a ConfigMap named after the release. Each value is a pipeline."""
    lines = "".join(f"  {key}: {{{{ {pipeline} | quote }}}}\n" for key, pipeline in data.items())
    return (
        f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{{{ .Release.Name }}}}{suffix}\n{metadata}data:\n{lines}"
    )


def hook(events):
    """The `metadata` of a `config_map` that is a hook."""
    return f'  annotations: {{helm.sh/hook: "{events}"}}\n'


PRINTS_VALUES = config_map(values="toJson .Values")


def write_chart(directory, files=None, **metadata):
    """Write a chart that stores its values in a ConfigMap, unless `files` replaces templates/main.yaml."""
    description = {"apiVersion": "v2", "name": directory.name, "version": "1.0.0", **metadata}
    everything = {"Chart.yaml": yaml.safe_dump(description), "templates/main.yaml": PRINTS_VALUES, **(files or {})}
    for name, text in everything.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def write_plugin(directory, name, version, script="", **fields):
    directory.mkdir(parents=True, exist_ok=True)
    description = {"name": name, "version": version, "command": "$HELM_PLUGIN_DIR/run", **fields}
    (directory / "plugin.yaml").write_text(yaml.safe_dump(description))
    write_script(directory / "run", script)
    return directory


def write_post_renderer(directory, script):
    """Write a program `run` for Helm 3, in a directory that Helm 4 can install as a plugin of the same name."""
    directory.mkdir(parents=True, exist_ok=True)
    description = {
        "apiVersion": "v1",
        "type": "postrenderer/v1",
        "name": directory.name,
        "version": "1.0.0",
        "runtime": "subprocess",
        "runtimeConfig": {"platformCommand": [{"command": "${HELM_PLUGIN_DIR}/run"}]},
    }
    (directory / "plugin.yaml").write_text(yaml.safe_dump(description))
    return write_script(directory / "run", script)


def write_script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def edit(path, old, new):
    """A task that edits a file between two others."""
    return command("sed", "-i", f"s|{old}|{new}|", path)


def changes(ran):
    """Return the names of the tasks that reported a change."""
    return {name for name, result in vars(ran).items() if result["changed"]}


def snapshot(directory):
    return {str(path.relative_to(directory)): path.is_file() and path.read_bytes() for path in directory.rglob("*")}


class HelmProgram:
    def __init__(self, path, environment):
        self.path, self.environment = path, environment

    def __call__(self, *arguments, stdin=None):
        argv = [self.path, *map(str, arguments)]
        done = subprocess.run(argv, input=stdin, env=self.environment, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout


class Spy:
    """A `binary_path` that records each call and passes it on. `first` is shell code that may answer instead."""

    def __init__(self, path, helm, version=None, first=""):
        self.log = path.with_suffix(".log")
        self.log.write_text("")
        answer = json.dumps(f'version.BuildInfo{{Version:"v{version}", GitCommit:""}}')
        lines = [
            f'echo "$*" >> {shlex.quote(str(self.log))}',
            f'[ "$1" = version ] && echo {answer} && exit' if version else "",
            first,
            f'exec {shlex.quote(str(helm.path))} "$@"',
        ]
        self.path = str(write_script(path, "\n".join(lines)))

    @property
    def calls(self):
        return self.log.read_text().splitlines()
