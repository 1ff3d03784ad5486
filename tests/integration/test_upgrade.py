"""What earlier versions stored opens unchanged, and their examples run. The tests of sets have their prune records."""

import base64
import json
import shutil

import pytest
import yaml

from devel.workspace import CHECKOUT
from tests.support import released
from tests.support.kubectl import Kubectl
from tests.support.playbook import command, task
from tests.support.released import FIXTURES

# The namespaces have fixed names, so no two of these tests may run at once.
pytestmark = pytest.mark.xdist_group("released")

STORED = released.stored_tasks()
NAMESPACE = "released-tasks"


def edited(name, **options):
    ((module, arguments),) = [entry for entry in STORED[name].items() if entry[0] != "name"]
    return {module: {**arguments, **options}}


def kept_only(name):
    return {"kind": "ConfigMap", "metadata": {"name": name}, "data": {"kept": "1"}}


class Upgrade:
    version: str

    @property
    def kubeconfig(self):
        return (released.stored_by(self.version) / "kubeconfig").read_text("utf-8")

    @pytest.fixture(scope="class")
    @classmethod
    def restored(cls, stage):
        released.restore(stage.kube, cls.version)
        shutil.copy(released.stored_by(cls.version) / "kubeconfig", stage.directory)
        yield Kubectl(stage.kube.environment, NAMESPACE)
        stage.kube("delete", "namespace", *released.NAMESPACES, "--wait=false")

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, restored):
        columns = "--output=custom-columns=:.kind,:.metadata.name,:.data,:.spec,:.metadata.labels"
        objects = command("kubectl", "-n", NAMESPACE, "get", released.KINDS, columns)
        more_values = {"values": {"added": True}, "reuse_values": True, "reset_values": False}
        tasks = {
            "objects before": objects,
            **STORED,
            "objects after": objects,
            "kubeconfig after": task("ansible.builtin.slurp", src="kubeconfig"),
            "apply less": edited("apply", definition=kept_only("applied")),
            "apply less on the server": edited("server-side apply", definition=kept_only("server-side")),
            "add a context": task("kubeconfig", path="kubeconfig", contexts=[{"name": "new", "context": {}}]),
            "upgrade three": edited("Helm 3 release", **more_values),
            "upgrade four": edited("Helm 4 release", **more_values),
        }
        return released.run_tasks(stage.play, tasks)

    @pytest.mark.parametrize("name", STORED)
    def test_the_task_that_stored_it_is_ok(self, results, name):
        assert not results[name]["changed"]

    def test_no_object_is_added_or_altered(self, results):
        assert "hashed-" in results["objects before"]["stdout"]
        assert results["objects after"]["stdout"] == results["objects before"]["stdout"]

    def test_the_kubeconfig_is_not_rewritten(self, results):
        assert base64.b64decode(results["kubeconfig after"]["content"]).decode() == self.kubeconfig

    @pytest.mark.parametrize("name", ["applied", "server-side"])
    def test_apply_removes_what_the_earlier_version_applied(self, results, restored, name):
        live = restored.get("configmap", name)
        assert (live["data"], live["metadata"].get("labels", {})) == ({"kept": "1"}, {})

    def test_an_edit_keeps_the_rest_of_the_kubeconfig(self, results, stage):
        config = yaml.safe_load((stage.directory / "kubeconfig").read_text("utf-8"))
        assert config["contexts"].pop()["name"] == "new"
        assert config == yaml.safe_load(self.kubeconfig)

    @pytest.mark.parametrize("name", ["three", "four"])
    def test_a_release_is_upgraded_with_its_stored_values(self, results, restored, name):
        deployed = json.loads(base64.b64decode(restored.get("secret", name)["data"]["values"]))
        assert deployed == {"text": "089", "number": 1, "nested": {"list": ["a", "b"]}, "added": True}
        assert int(results[f"upgrade {name}"]["status"]["revision"]) == 2

    @pytest.mark.pods
    def test_its_examples_change_nothing_that_they_deployed(self, stage, restored):
        released.run_examples(stage.play)
        assert "changed=0" in stage.play.output
        assert "2 of 2 replicas are ready" in stage.play.output
        assert "web-1.0.0 is deployed as revision 1" in stage.play.output


class TestUpgradeFrom670(Upgrade):
    version = "6.7.0"


@pytest.mark.slow
class TestUpgradeFrom680(Upgrade):
    version = "6.8.0"


def test_the_release_example_of_670_is_the_one_that_test_examples_runs():
    """Once the two differ, the next test is no longer a second copy, and has to lose its mark."""
    assert (FIXTURES / "examples/release.yml").read_text() == (CHECKOUT / "examples/release.yml").read_text()


@pytest.mark.slow
@pytest.mark.pods
def test_the_release_example_of_670_still_runs(play, ns):
    assert play.run(FIXTURES / "examples/release.yml", "-e", f"app_namespace={ns}").returncode == 0, play.output
    assert "migrated to 1; revision 4 runs localhost/busybox:1" in play.output
