"""A name is only ever a name."""

import pytest

from tests.support.objects import config_map, secret
from tests.support.playbook import FAILS, task

REFUSED = ("..", ".", "../secrets/s", "%6fne")


class TestNamesStayText:
    ESCAPING = {
        **{f"k8s: name {name}": ("k8s", {"name": name, "state": "absent"}) for name in REFUSED},
        "k8s_info: name": ("k8s_info", {"name": "../secrets/s"}),
        "k8s_info: namespace": ("k8s_info", {"namespace": "x/../default"}),
        "k8s_info: api_version": ("k8s_info", {"api_version": "../api/v1"}),
    }

    @pytest.fixture(
        scope="class", params=[True, pytest.param(False, marks=pytest.mark.slow)], ids=["worker", "ordinary"]
    )
    @classmethod
    def results(cls, stage, request):
        stage.play.environment["KUBERNETES_CORE_FAST_PATH"] = request.param
        stage.kube.apply(config_map("one"), secret("s", a="b"))
        common = {"kind": "ConfigMap", "namespace": stage.ns, "kubeconfig": stage.proxy.kubeconfig}
        return stage.run(
            {
                **{
                    case: task(module, **{**common, **options}) | FAILS
                    for case, (module, options) in cls.ESCAPING.items()
                },
                "query": task("k8s", **common, name="one?x", state="absent"),
                "fragment": task("k8s_info", **common, name="one#x"),
                "space": task("k8s_info", **common, name="one é"),
            }
        )

    @pytest.mark.parametrize("case", ESCAPING)
    def test_a_name_that_leaves_its_path_is_refused(self, results, case):
        assert "invalid name" in results[case]["msg"]

    def test_a_question_mark_deletes_no_other_object(self, results):
        assert not results["query"]["changed"]

    @pytest.mark.parametrize("case", ["fragment", "space"])
    def test_other_characters_find_no_other_object(self, results, case):
        assert results[case]["resources"] == []

    def test_nothing_is_written(self, results, stage):
        assert {method for method, *_ in stage.proxy.log} == {"GET"}

    def test_the_objects_are_still_there(self, results, stage):
        assert stage.kube.names("configmap/one", "secret/s") == ["one", "s"]


def test_every_module_refuses_a_path_as_a_name(play, proxy, ns):
    common = {"kubeconfig": proxy.kubeconfig, "name": ".."}
    named = {**common, "namespace": ns}
    workload = {**named, "kind": "Deployment"}
    pod = {"kubeconfig": proxy.kubeconfig, "namespace": ns, "pod": ".."}
    tasks = [
        task("k8s_certificate", **common, state="denied"),
        task("k8s_config", **named),
        task("k8s_metadata", **workload, labels={"a": "b"}),
        task("k8s_run", kubeconfig=proxy.kubeconfig, namespace=ns, from_cronjob=".."),
        task("k8s_uri", **named),
        task("k8s_cp", **pod, content="", remote_path="/x"),
        task("k8s_drain", **common),
        task("k8s_exec", **pod, command="true"),
        task("k8s_json_patch", **workload, patch=[]),
        task("k8s_log", **named),
        task("k8s_rollback", **workload),
        task("k8s_rollout", **workload, state="restarted"),
        task("k8s_rollout_info", **workload),
        task("k8s_scale", **workload, replicas=0),
        task("k8s_service", **named, state="absent"),
        task("k8s_taint", **common, taints=[]),
    ]
    assert all("invalid name '..'" in result["msg"] for result in play(*(step | FAILS for step in tasks)))
    assert not [path for _, path, _ in proxy.log if ".." in path]


def test_header_cannot_be_split(play, proxy):
    result = play.one(task("k8s_info", kind="Pod", impersonate_user="a\r\nX: y", kubeconfig=proxy.kubeconfig) | FAILS)
    assert "Impersonate-User header contains a line break" in result["msg"]
    assert not proxy.log
