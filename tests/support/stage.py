"""A namespace, a player and a fault proxy that last for a whole class of tests."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

import pytest

from devel import programs, workspace
from tests.support.faultproxy import FaultProxy
from tests.support.kubectl import Kubectl, in_new_namespace
from tests.support.playbook import Player, command


@dataclass
class Stage:
    directory: Path
    play: Player
    kube: Kubectl
    proxy: FaultProxy

    @property
    def ns(self):
        return self.kube.namespace

    @property
    def group(self):
        """A new API group, whose CRDs are deleted afterwards."""
        return f"{self.ns}.example.test"

    def run(self, tasks, **keywords):
        return self.play.named(tasks, **keywords)

    def kubectl(self, *arguments):
        """Build a task that runs kubectl between two others, as a witness or as another writer."""
        return command("kubectl", f"--kubeconfig={self.kube.environment['KUBECONFIG']}", "-n", self.ns, *arguments)

    def define(self, *definitions):
        self.kube.create(*definitions)
        self.kube("wait", "--for=condition=Established", *(f"crd/{one['metadata']['name']}" for one in definitions))


def both_paths(always=False):
    """Do for a class that uses the stage what the marker of this name does for a single test."""
    ordinary = pytest.param(False, marks=() if always else pytest.mark.slow)
    return pytest.mark.parametrize("stage", [True, ordinary], ids=["worker", "ordinary"], indirect=True)


@contextlib.contextmanager
def open_stage(cluster, directory, fast_path=True, tools=()):
    """`tools` are directories for the PATH, such as helm's."""
    for name in ("home", "tmp"):
        (directory / name).mkdir()
    environment = workspace.isolated_environment(directory / "home", cluster.kubeconfig, programs.kubernetes(), *tools)
    environment.update(TMPDIR=str(directory / "tmp"), KUBERNETES_CORE_FAST_PATH=str(fast_path))
    with in_new_namespace(environment) as kube, FaultProxy(cluster.kubeconfig) as proxy:
        proxy.kubeconfig = str(directory / "proxy.kubeconfig")
        proxy.write_kubeconfig(proxy.kubeconfig)
        stage = Stage(directory, Player(directory, environment), kube, proxy)
        yield stage
        kube.remove_definitions(stage.group)
