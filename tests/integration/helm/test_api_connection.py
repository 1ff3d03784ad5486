"""The options that use the API reach helm's cluster as helm's user, and other tasks need no API client."""

import json

import pytest
import yaml

from tests.integration.helm.helpers import PRINTS_VALUES
from tests.integration.helm.scene import WithHelm
from tests.support import objects
from tests.support.playbook import FAILS, warnings_of

NOWHERE = {
    "current-context": "nowhere",
    "contexts": [{"name": "nowhere", "context": {"cluster": "nowhere"}}],
    "clusters": [{"name": "nowhere", "cluster": {"server": "unusable://"}}],
}


def without(directory, *libraries):
    """The keywords of a task whose Python cannot import these."""
    directory.mkdir()
    (directory / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({libraries}))")
    return {"environment": {"PYTHONPATH": str(directory)}}


class TestConnection(WithHelm):
    major = "4"

    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, scene, cluster):
        scene.helm("install", "a", scene.chart(PRINTS_VALUES))
        scene.chart(objects.pod("never", schedulerName="none"), name="stuck")
        scene.kube("create", "serviceaccount", "reader")
        scene.kube("create", "role", "reader", "--verb=get,list", "--resource=secrets,configmaps")
        scene.kube("create", "rolebinding", "reader", "--role=reader", f"--serviceaccount={scene.ns}:reader")
        reader = f"system:serviceaccount:{scene.ns}:reader"
        (scene.directory / "nowhere").write_text(json.dumps(NOWHERE))
        (scene.directory / "empty").write_text("{}")
        server = yaml.safe_load(cluster.kubeconfig.read_text())["clusters"][0]["cluster"]["server"]
        token = {"api_key": scene.kube("create", "token", "reader").strip(), "ca_cert": cluster.directory / "ca.crt"}
        warn = scene.release(drift="warn")
        bare = without(scene.directory / "bare", "kubernetes", "urllib3")
        return scene.run_playbook(
            {
                "first context": scene.release(drift="correct", kubeconfig=f"{cluster.kubeconfig}:nowhere"),
                "variable of k8s": warn | FAILS | {"environment": {"K8S_AUTH_IMPERSONATE_USER": reader}},
                "variable of helm": warn | FAILS | {"environment": {"HELM_KUBEASUSER": reader}},
                "token": scene.release(drift="warn", kubeconfig="empty", host=server, **token) | FAILS,
                "bare": scene.release() | bare,
                "bare wait": scene.release(name="b", chart_ref="./stuck", wait=True, timeout="1s") | bare | FAILS,
                "bare drift": warn | bare | FAILS,
                "only urllib3": warn | without(scene.directory / "small", "kubernetes"),
            }
        )

    @pytest.mark.parametrize("name", ["first context", "only urllib3"])
    def test_what_helm_does_not_use_does_not_count(self, ran, name):
        assert (ran[name]["changed"], ran[name]["drift"], warnings_of(ran[name])) == (False, [], "")

    @pytest.mark.parametrize("name", ["variable of k8s", "variable of helm", "token"])
    def test_the_server_sees_the_user_of_helm(self, ran, scene, name):
        assert f'User "system:serviceaccount:{scene.ns}:reader" cannot patch' in ran[name]["msg"]

    def test_other_tasks_need_no_api_client(self, ran):
        assert ran["bare"]["status"]["status"] == "deployed"
        assert ran["bare wait"]["msg"].endswith(ran["bare wait"]["stderr"])

    def test_a_missing_library_is_named(self, ran):
        assert "Failed to import the required Python library (urllib3" in ran["bare drift"]["msg"]
