"""Runs named tasks in one playbook, which several tests can share through a fixture of module scope."""

import contextlib
import os
import uuid
from dataclasses import dataclass
from pathlib import Path

from devel import programs, workspace
from tests.support.kubectl import Kubectl
from tests.support.playbook import Player


def play_named(play, tasks, **keywords):
    """Take a mapping of names to tasks, and return one of the same names to their results."""
    named = [{"name": name, **step} for name, step in tasks.items()]
    return dict(zip(tasks, play(*named, **keywords)))


@dataclass
class Sandbox:
    """What the fixtures `play`, `kube`, `ns` and `tmp_path` give a single test. Helm 4 is on the PATH."""

    play: Player
    kube: Kubectl
    ns: str
    directory: Path


@contextlib.contextmanager
def sandbox(cluster, tmp_path_factory):
    directory = tmp_path_factory.mktemp("shared")
    for name in ("home", "tmp"):
        (directory / name).mkdir()
    tools = (programs.kubernetes(), programs.helm("4"))
    environment = workspace.isolated_environment(directory / "home", cluster.kubeconfig, *tools)
    environment["TMPDIR"] = os.fspath(directory / "tmp")
    kube = Kubectl(environment, f"t-{uuid.uuid4().hex[:10]}")
    kube("create", "namespace", kube.namespace)
    try:
        yield Sandbox(Player(directory, environment), kube, kube.namespace, directory)
    finally:
        kube("delete", "namespace", kube.namespace, "--wait=false", check=False)
