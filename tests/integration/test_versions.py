"""What differs most between versions of ansible-core and of the kubernetes package. tox runs this for each."""

import json

import pytest
import yaml
from ansible.release import __version__ as core_version

from devel import programs
from tests.integration.helm.helpers import write_chart
from tests.support.objects import config_map, pod
from tests.support.playbook import FAILS, task
from tests.support.stage import both_paths, open_stage

pytestmark = pytest.mark.xdist_group("versions")

PATHS = ("worker", "ordinary")
# Each word is also a secret of the tasks that read it, though no option marked no_log holds it.
WORDS = {"variable": "admin-ui", "proxy": "proxy_pass", "kubeconfig": "hunter", "plugin": "production", "digits": "80"}
TEMPLATE_VARIABLES = "ansible_managed template_path template_fullpath template_host template_uid template_mtime"


@pytest.mark.pods
@both_paths(always=True)
class TestMainJob:
    @pytest.fixture(scope="class")
    @classmethod
    def token(cls, stage):
        stage.kube("create", "serviceaccount", "bot")
        return stage.kube("create", "token", "bot").strip()

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, token):
        ns, here = stage.ns, stage.directory
        (here / "pod.j2").write_text("{{ the_pod | to_nice_yaml }}\nomitted: {{ omit }}\n")
        clusters = stage.kube("config", "view", "--raw", "--output=jsonpath={.clusters}")
        (here / "token.kubeconfig").write_text(
            f"clusters: {clusters}\nusers: [{{name: u, user: {{token: wrong}}}}]\n"
            "contexts: [{name: c, context: {cluster: test, user: u}}]\ncurrent-context: c\n"
        )
        target = {"namespace": ns, "pod": "p"}
        apply = task(
            "k8s", definition=config_map("c"), namespace=ns, apply=True, server_side_apply={"field_manager": "m"}
        )
        review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
        lookup = "{{ lookup('kubernetes.core.k8s', kind='ns', resource_name=ns).kind }}"
        tasks = {
            "applied": apply,
            "again": apply,
            "template": task("k8s", template="pod.j2", namespace=ns, wait=True),
            "copy in": task("k8s_cp", **target, content="héllo", remote_path="/tmp/f"),
            "exec": task("k8s_exec", **target, command="cat /tmp/f"),
            "copy out": task("k8s_cp", **target, state="from_pod", remote_path="/tmp/f", local_path=here / "back"),
            "identity": task("k8s", definition=review, kubeconfig="token.kubeconfig", api_key=token),
            "lookup": task("ansible.builtin.debug", msg=lookup),
        }
        return stage.run(tasks, vars={"the_pod": pod("p"), "ns": ns}, args=["-vvv"])

    def test_only_the_first_apply_is_a_change(self, results):
        assert (results["applied"]["changed"], results["again"]["changed"]) == (True, False)

    def test_the_lookup_finds_an_object(self, results):
        assert results["lookup"]["msg"] == "Namespace"

    def test_a_command_reads_what_was_copied_in(self, results):
        assert results["exec"]["stdout_lines"] == ["héllo"]

    def test_a_file_is_copied_out(self, results, stage):
        assert (stage.directory / "back").read_text("utf-8") == "héllo"

    def test_api_key_replaces_the_kubeconfigs_token(self, results, stage):
        assert (
            results["identity"]["result"]["status"]["userInfo"]["username"] == f"system:serviceaccount:{stage.ns}:bot"
        )

    def test_the_token_is_not_printed(self, results, stage, token):
        assert token not in stage.play.output

    def test_omit_in_a_template_leaves_no_placeholder(self, results, stage):
        assert "__omit_place_holder__" not in stage.play.output


def masking_tasks(ns, kubeconfig):
    plugin = {"command": "login", "env": [{"name": "CLUSTER_KEY", "value": "production"}]}
    unused = [{"name": "a", "user": {"password": "hunter", "exec": plugin}}, {"name": "b", "user": {"password": "80"}}]
    common = {"namespace": ns, "kubeconfig": {**kubeconfig, "users": kubeconfig["users"] + unused}}
    refused = [config_map("hunter_"), config_map("words", WORDS)]
    return {
        "read": task("k8s_info", kind="ConfigMap", name="words", **common),
        "number": task("k8s_info", kind="Service", name="web", **common),
        "no_log": task("k8s_info", kind="Service", name="web", password=80, **common),
        "helm": task("helm", name="r", chart_ref="./chart", values=WORDS, **common),
        "failure": task("k8s", definition=refused, **common) | FAILS,
        "continued": task("k8s", definition=refused, continue_on_error=True, **common),
    }


@pytest.fixture(scope="module")
def results(cluster, tmp_path_factory):
    """The results by name. That of a masking task begins with its path."""
    with open_stage(cluster, tmp_path_factory.mktemp("stage"), tools=[programs.helm("4")]) as box:
        write_chart(box.directory / "chart")
        lines = "".join(f"  {name}: '{{{{ {name} }}}}'\n" for name in TEMPLATE_VARIABLES.split())
        (box.directory / "c.j2").write_text("kind: ConfigMap\nmetadata: {name: rendered}\ndata:\n" + lines)
        box.kube.create(config_map("words", WORDS))
        box.kube("create", "service", "clusterip", "web", "--tcp=80", "--clusterip=None")
        on_each_path = masking_tasks(box.ns, yaml.safe_load(cluster.kubeconfig.read_text()))
        tasks = {
            f"{path} {name}": step | {"vars": {"kubernetes_core_fast_path": path == "worker"}}
            for path in PATHS
            for name, step in on_each_path.items()
        }
        read = f"lookup('kubernetes.core.k8s', kind='ConfigMap', resource_name='words', namespace='{box.ns}').data"
        tasks["lookup"] = task("ansible.builtin.set_fact", found="{{ " + read + " }}")
        tasks["template"] = task("k8s", template="c.j2", namespace=box.ns)
        tasks["template lookup"] = task("k8s", definition="{{ lookup('template', 'c.j2') }}", namespace=box.ns)
        tasks["own variable"] = tasks["template"] | {"vars": {"template_path": "mine"}}
        secrets = {"K8S_AUTH_PASSWORD": "admin", "HTTP_PROXY": "http://me:proxy@proxy.invalid"}
        return box.run(tasks, env=secrets)


@pytest.mark.parametrize("path", PATHS)
def test_a_returned_object_is_not_masked(results, path):
    assert results[f"{path} read"]["resources"][0]["data"] == WORDS


@pytest.mark.parametrize("path", PATHS)
def test_a_returned_number_is_not_masked(results, path):
    assert results[f"{path} number"]["resources"][0]["spec"]["ports"][0]["port"] == 80


@pytest.mark.parametrize("path", PATHS)
def test_returned_helm_values_are_not_masked(results, path):
    assert results[f"{path} helm"]["status"]["values"] == WORDS


def test_the_lookups_data_is_not_masked(results):
    assert results["lookup"]["ansible_facts"]["found"] == WORDS


@pytest.mark.parametrize("path", PATHS)
def test_a_no_log_value_is_masked_as_ansible_does_it(results, path):
    masks_results = tuple(map(int, core_version.split(".")[:2])) < (2, 22)
    port = results[f"{path} no_log"]["resources"][0]["spec"]["ports"][0]["port"]
    assert port == ("VALUE_SPECIFIED_IN_NO_LOG_PARAMETER" if masks_results else 80)


@pytest.mark.parametrize("path", PATHS)
def test_a_secret_is_masked_in_the_message(results, path):
    assert '"********_"' in results[f"{path} failure"]["msg"]


@pytest.mark.parametrize("path", PATHS)
def test_a_secret_is_masked_in_the_error_of_one_document(results, path):
    refused, _ = results[f"{path} continued"]["result"]["results"]
    assert "hunter" not in json.dumps(refused["error"])


def test_a_template_has_the_variables_of_the_lookup(results):
    assert results["template"]["result"]["data"] == results["template lookup"]["result"]["data"]


def test_the_playbooks_own_variable_wins_in_a_template(results):
    assert results["own variable"]["result"]["data"]["template_path"] == "mine"
