"""The options generate and state of k8s_config, and the filter k8s_secret_data."""

import base64
import re

import pytest

from tests.support.faultproxy import Rule
from tests.support.objects import config_map, secret
from tests.support.playbook import CHECK, DIFF, FAILS, task, warnings_of

REFUSED = {
    "generate: p takes a mapping": {"generate": {"p": 32}},
    "generate: p takes a mapping with only": {"generate": {"p": {"lenght": 32}}},
    "generate: p: length must be": {"generate": {"p": {"length": 0}}},
    "generate: p: characters must be": {"generate": {"p": {"characters": "aa"}}},
    "p comes from more than one source": {"generate": {"p": {}}, "literals": {"p": "x"}},
    "generate cannot be used with append_hash": {"generate": {"p": {}}, "append_hash": True},
    "generate cannot be used with kind=ConfigMap": {"generate": {"p": {}}, "kind": "ConfigMap"},
    "name is empty": {"state": "absent", "name": ""},
}


def values(kube, name):
    return {key: base64.b64decode(value).decode() for key, value in kube.get("secret", name)["data"].items()}


class TestGeneratedSecrets:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        kube = stage.kube
        kube.create(
            secret("seeded", password="marked-kept", empty="", dropped="x"),
            secret("text", greeting="Grüße {{ 1 + 1 }}\n", number="007"),
            secret("old", password="marked-old"),
            config_map("old"),
        )
        stage.proxy.rules.append(Rule("reset_after", method="POST", times=1))

        def config(name, **options):
            return task("k8s_config", name=name, namespace=stage.ns, **options)

        proxied = {"kubeconfig": stage.proxy.kubeconfig}
        generate = {"password": None, "pin": {"length": "12", "characters": "0123456789"}}
        text = f"query('kubernetes.core.k8s', kind='Secret', namespace='{stage.ns}', resource_name='text') | first"
        hashed = {"literals": {"a": "1"}, "append_hash": True}
        return stage.run(
            {
                "predicted": config("db", generate=generate) | CHECK,
                "made": config("db", generate=generate) | DIFF,
                "again": config("db", generate=generate),
                "longer": config("db", generate={**generate, "password": {"length": 64}}),
                "lost": config("lost", generate=generate, **proxied),
                "seeded": config("seeded", generate={"password": {}, "empty": {}, "new": {}}, literals={"u": "me"})
                | DIFF,
                "delete predicted": config("old", kind="Secret", state="absent") | CHECK,
                "deleted": config("old", kind="Secret", state="absent") | DIFF,
                "deleted again": config("old", kind="Secret", state="absent"),
                "hashed": config("hashed", **hashed),
                "hashed deleted": config("hashed", **hashed, state="absent"),
                "decoded": task(
                    "ansible.builtin.set_fact",
                    every=f"{{{{ {text} | kubernetes.core.k8s_secret_data }}}}",
                    one=f"{{{{ {text} | kubernetes.core.k8s_secret_data('number') }}}}",
                    default="{{ nothing | kubernetes.core.k8s_secret_data | default('none given') }}",
                ),
                **{
                    message: task("k8s_config", **{"name": "c", "namespace": "refused", **options}, **proxied) | FAILS
                    for message, options in REFUSED.items()
                },
            },
            args=["-vvv"],
        )

    def test_value_is_made_once(self, stage, results):
        names = ("predicted", "made", "again", "longer")
        assert [results[name]["changed"] for name in names] == [True, True, False, False]
        stored = values(stage.kube, "db")
        assert re.fullmatch("[A-Za-z0-9]{32}", stored["password"])
        assert re.fullmatch("[0-9]{12}", stored["pin"])

    def test_each_secret_gets_its_own_value_even_if_the_answer_is_lost(self, stage, results):
        assert results["lost"]["changed"]
        assert values(stage.kube, "lost")["password"] != values(stage.kube, "db")["password"]

    def test_existing_value_is_kept_while_others_change(self, stage, results):
        stored = values(stage.kube, "seeded")
        assert stored["password"] == "marked-kept"
        assert {key: len(value) for key, value in stored.items()} == {"password": 11, "empty": 32, "new": 32, "u": 2}

    def test_values_are_never_shown(self, stage, results):
        for value in (values(stage.kube, "db")["password"], values(stage.kube, "seeded")["new"], "marked-old"):
            assert value not in stage.play.output
            assert base64.b64encode(value.encode()).decode() not in stage.play.output

    def test_absent_deletes_only_that_kind(self, stage, results):
        assert [results[name]["changed"] for name in ("delete predicted", "deleted", "deleted again")] == [
            True,
            True,
            False,
        ]
        assert results["deleted"]["diff"]["before"]["data"] == {"password": "********"}
        assert not warnings_of(results["deleted again"])
        assert not stage.kube.get("secret", "old")
        assert stage.kube.get("configmap", "old")

    def test_absent_finds_a_hashed_name(self, stage, results):
        assert results["hashed deleted"]["changed"]
        assert not stage.kube.get("configmap", results["hashed"]["name"])

    def test_filter_decodes_as_kubectl_does(self, stage, results):
        facts = results["decoded"]["ansible_facts"]
        greeting = stage.kube("get", "secret", "text", "--output=go-template={{.data.greeting | base64decode}}")
        assert facts == {"every": {"greeting": greeting, "number": "007"}, "one": "007", "default": "none given"}

    @pytest.mark.parametrize("message", REFUSED)
    def test_bad_input_is_refused_before_any_request(self, stage, results, message):
        assert message in results[message]["msg"]
        assert not [path for _, path, _ in stage.proxy.log if "refused" in path]


@pytest.mark.slow
@pytest.mark.parametrize("exists", [False, True])
def test_ten_hosts_agree_on_one_value(ten_forks, kube, ns, exists):
    if exists:
        kube.create(secret("db"))
    assert ten_forks(task("k8s_config", name="db", namespace=ns, generate={"password": {}})) == 1
