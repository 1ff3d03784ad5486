"""The public module_utils, used as other collections use them: from a module of their own."""

import textwrap

import pytest
import yaml

from devel.ssh import mitogen_environment
from tests.support.faultproxy import Rule
from tests.support.objects import config_map
from tests.support.playbook import CHECK, FAILS, task

HEAD = """\
import copy, os
from ansible_collections.kubernetes.core.plugins.module_utils.args_common import AUTH_ARG_SPEC
from ansible_collections.kubernetes.core.plugins.module_utils.k8s import runner
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.client import K8SClient, get_api_client
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.core import AnsibleK8SModule
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.exceptions import CoreException, ResourceTimeout
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.service import K8sService
from ansible_collections.kubernetes.core.plugins.module_utils.k8s.waiter import Waiter

module = AnsibleK8SModule(argument_spec={**AUTH_ARG_SPEC, "namespace": {}}, supports_check_mode=True)
ns = module.params["namespace"]
client = get_api_client(module)
svc = K8sService(client, module)
"""


@pytest.fixture
def theirs(tmp_path, ns):
    """Build a task whose module runs this code after HEAD."""

    def build(code, **options):
        (tmp_path / "library").mkdir(exist_ok=True)
        (tmp_path / "library/theirs.py").write_text(HEAD + textwrap.dedent(code))
        return task("ansible.legacy.theirs", namespace=ns, **options)

    return build


def test_dynamic_client(play, kube, theirs, tmp_path):
    step = theirs("""
        from kubernetes.dynamic.exceptions import NotFoundError
        maps = svc.find_resource("configmaps", "v1")
        client.create(maps, {"metadata": {"name": "made"}, "data": {"a": "1"}}, namespace=ns)
        applied = client.apply(maps, {"kind": "ConfigMap", "apiVersion": "v1", "metadata": {"name": "applied"}}, ns)
        try:
            missing = maps.get(name="none", namespace=ns)
        except NotFoundError as error:
            missing = error.status
        discovered = client.resources.get(api_version="v1", kind="ConfigMap")
        configuration = copy.deepcopy(client.configuration)
        rebuilt = K8sService(K8SClient(configuration, client.client), module)
        module.exit_json(
            missing=missing,
            applied=applied.metadata.name,
            listed=[item.metadata.name for item in discovered.get(namespace=ns).items],
            raw=client.client.request("get", "/api/v1/namespaces/" + ns).status.phase,
            minor=client.client.version["kubernetes"]["minor"],
            unknown=svc.find_resource("Nope", "v1"),
            key=os.path.isfile(configuration.key_file) and configuration.key_file,
            rebuilt=len(rebuilt.find("Namespace", "v1", name=ns)["resources"]),
            waited=Waiter(client, maps, lambda seen: seen is not None and seen.data.a == "1").wait(0, 1, "made", ns)[0],
        )
    """)
    predicted, result = play(step | CHECK, step)
    assert not {"made", "applied"} & set(predicted["listed"])
    assert {"made", "applied"} <= set(result["listed"])
    assert (predicted["waited"], result["waited"]) == (False, True)
    expected = {"applied": "applied", "missing": 404, "raw": "Active", "minor": "34", "unknown": None, "rebuilt": 1}
    assert {key: result[key] for key in expected} == expected
    assert result["key"]
    assert not (tmp_path / result["key"]).exists()


def test_dynamic_client_has_our_identity_and_guards(play, kube, proxy, theirs):
    code = """
        maps = client.resource("ConfigMap", "v1")
        try:
            maps.delete(name=".." if module.params["context"] else "c", namespace=ns)
        except Exception as error:
            module.fail_json(msg=str(error))
        module.exit_json()
    """
    kube.create(config_map("c"))
    proxy.rules.append(Rule("hang", method="DELETE"))
    impersonated, dotted, silent = play(
        theirs(code, impersonate_user="nobody") | FAILS,
        theirs(code, context="test") | FAILS,
        theirs(code, kubeconfig=proxy.kubeconfig) | FAILS | {"environment": {"K8S_AUTH_REQUEST_TIMEOUT": "2"}},
    )
    assert "nobody" in impersonated["msg"]
    assert "invalid name" in dotted["msg"]
    assert "timed out" in silent["msg"]
    assert kube.get("configmap", "c")


def test_runner(play, theirs):
    step = theirs("""
        def config_map(name):
            return {"kind": "ConfigMap", "metadata": {"name": name, "namespace": ns}}
        seen = {"entry": runner.perform_action(svc, config_map("a"), {})["method"]}
        try:
            never = {"wait": True, "wait_timeout": 0, "wait_condition": {"type": "X"}}
            runner.perform_action(svc, config_map("a"), never)
        except ResourceTimeout as error:
            seen["timeout"] = error.result["method"]
        try:
            runner.perform_action(svc, config_map("Not Valid"), {})
        except CoreException as error:
            seen["cause"] = error.__cause__.reason, hasattr(error, "result")
        real_exit, module.exit_json = module.exit_json, lambda **keys: seen.update(keys)
        module.params["resource_definition"] = config_map("b")
        runner.run_module(module)
        real_exit(**seen)
    """)
    result = play.one(step)
    assert (result["entry"], result["timeout"], result["cause"]) == (
        "create",
        "update",
        ["Unprocessable Entity", False],
    )
    assert result["method"] == "create"
    assert result["result"]["results"][0]["result"]["metadata"]["name"] == "b"


def test_a_stand_in_for_the_module_and_the_library_checks(play, theirs):
    """epfl_si.k8s passes such a stand-in."""
    step = theirs("""
        from ansible_collections.kubernetes.core.plugins.module_utils.k8s.core import has_at_least, requires

        class StandIn:
            params = {}
            server_side_dry_run = False
            requires = staticmethod(requires)

        requires("kubernetes", "24.2.0")
        try:
            requires("kubernetes", "999", reason="for a test")
        except Exception as error:
            complaint = str(error)
        found = get_api_client(StandIn()).resource("Namespace", "v1").get(name=ns)
        enough = [has_at_least("kubernetes", "24.2.0"), has_at_least("kubernetes", "999"), has_at_least("absent")]
        module.exit_json(phase=found.status.phase, enough=enough, complaint=complaint)
    """)
    result = play.one(step)
    assert result["phase"] == "Active"
    assert result["enough"] == [True, False, False]
    assert "Failed to import the required Python library (kubernetes>=999)" in result["complaint"]


@pytest.mark.parametrize("module_class", ["", "module_class=Own"], ids=["default", "own-class"])
def test_secrets_are_masked_in_messages_and_not_in_data(play, cluster, theirs, module_class):
    code = f"""
        from ansible.module_utils.basic import AnsibleModule

        class Own(AnsibleModule):
            pass

        module = AnsibleK8SModule(argument_spec={{**AUTH_ARG_SPEC, "namespace": {{}}}}, {module_class})
        module.warn("warned of admin")
        module.fail_json(msg="failed with admin", data="admin-ui")
    """
    kubeconfig = yaml.safe_load(cluster.kubeconfig.read_text())
    step = theirs(code, kubeconfig="{{ config }}") | FAILS
    variables = {"K8S_AUTH_PASSWORD": "admin", "ANSIBLE_INJECT_INVOCATION": "true"}
    result = play.one(step, env=variables, vars={"config": kubeconfig}, args=["-vvv"])
    assert result["data"] == "admin-ui"
    assert result["msg"] == "failed with ********"
    assert "warned of ********" in play.output
    assert "module_args" in play.output
    assert kubeconfig["users"][0]["user"]["client-key-data"][:100] not in play.output


def test_a_client_without_a_module_works_in_each_task_under_mitogen(play, theirs):
    step = theirs("""
        found = get_api_client().resource("Namespace", "v1").get(name=ns)
        module.exit_json(phase=found.status.phase)
    """)
    first, second = play(step, step, env=mitogen_environment())
    assert (first["phase"], second["phase"]) == ("Active", "Active")
