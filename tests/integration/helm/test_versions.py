"""What depends on helm's version. Helm 3.9.0 is real; for the gates of still older ones, only the version is faked."""

import pytest

from tests.integration.helm.helpers import changes, through_ansible
from tests.support.playbook import CHECK, FAILS, task, warnings_of

pytestmark = pytest.mark.parametrize("major", ["3.9"])

OTHER_COLLECTIONS_MODULE = """#!/usr/bin/python
from ansible_collections.kubernetes.core.plugins.module_utils.helm import AnsibleHelmModule

module = AnsibleHelmModule(argument_spec={"binary_path": {"type": "path"}}, supports_check_mode=True)
module.exit_json(four=module.is_helm_v4(), version=module.get_helm_version(), path=module.get_helm_binary())
"""


def test_options_that_need_a_newer_helm_fail(run, release):
    minimum_versions = {
        "plain_http": "3.13.0",
        "take_ownership": "3.17.0",
        "skip_schema_validation": "3.16.0",
        "reset_then_reuse_values": "3.14.0",
        "force_conflicts": "4.0.0",
        "insecure_skip_tls_verify": "3.16.0",
    }
    ran = run(
        **{option: release(**{option: True}) | FAILS for option in minimum_versions},
        keyring=task("helm_plugin", plugin_path="demo", keyring="keys.gpg") | FAILS,
        server_side=release(server_side="auto") | FAILS,
        pull=task("helm_pull", chart_ref="p/demo", destination="dl", plain_http=True) | CHECK | FAILS,
        template=task("helm_template", chart_ref="demo", plain_http=True) | FAILS,
        as_json=task("helm_template", chart_ref="demo", set_values=[{"value": "a=1", "value_type": "json"}]) | FAILS,
    )
    for option, minimum in {**minimum_versions, "server_side": "4.0.0"}.items():
        assert getattr(ran, option)["msg"].startswith(f"{option} requires helm >= {minimum}, current version is 3.9")
    assert ran.pull["msg"].startswith("Parameter plain_http requires helm >= 3.13.0, current version is 3.9")
    assert ran.keyring["msg"].startswith("keyring parameter requires helm >= 4.0.0")
    assert ran.template["msg"] == ran.plain_http["msg"]
    assert ran.as_json["msg"].startswith("This module requires helm >= 3.10.0, to use set_values")


def test_a_login_drops_the_flag_that_helm_lacks(play):
    login = play.one(task("helm_registry_auth", host="127.0.0.1:1", plain_http=True) | CHECK)
    assert "--plain-http" not in login["command"]
    assert "plain_http option requires helm >= 3.18.0" in warnings_of(login)


def test_the_gates_of_the_first_versions(run, release, spy, helm, demo, ns, kube):
    helm("install", "a", demo, "--namespace", ns)
    old = {"binary_path": spy(version="3.0.0").path}
    ran = run(
        jobs=release(wait=True, wait_for_jobs=True, values={"a": 1}, **old) | FAILS,
        pull=task("helm_pull", chart_ref="p/demo", destination="dl", chart_ca_cert="ca.crt", **old) | CHECK | FAILS,
        login=task("helm_registry_auth", host="127.0.0.1:1", **old) | CHECK | FAILS,
        removal=release(state="absent", wait=True, **old),
    )
    assert ran.jobs["msg"] == "wait_for_jobs requires helm >= 3.5.0, current version is 3.0.0"
    assert ran.pull["msg"] == "Parameter chart_ca_cert requires helm >= 3.1.0, current version is 3.0.0"
    assert ran.login["msg"] == "Helm version must be >= 3.8.0, current version is 3.0.0"
    assert "--wait" not in ran.removal["command"]
    assert (kube.get("configmap", "a"), warnings_of(ran.removal)) == (None, "")


def test_the_first_versions_get_no_flag_or_field_that_they_lack(run, release, spy, repository):
    refusals = """case "$*" in
        *--password-stdin*) echo "unknown flag: --password-stdin" >&2; exit 1;;
        *.Labels*) echo "can't evaluate field Labels" >&2; exit 1;;
    esac"""
    watched = spy(version="3.0.0", first=refusals)
    old = {"binary_path": watched.path}
    repository.password = "two words"
    added = task("helm_repository", name="p", url=repository.url, username="bob", password="two words", **old)
    ran = run(
        install=release(**old),
        again=release(**old),
        added=added,
        added_again=added,
        used=release(chart_ref="p/demo", **old),
    )
    assert changes(ran) == {"install", "added", "used"}
    assert "two words" not in " ".join(watched.calls)


def test_a_program_that_is_not_helm_3_or_4(run, release, spy):
    two = spy(first="""[ "$1" = version ] && echo 'Client: &version.Version{SemVer:"v2.17.0"}'; exit 1""")
    ran = run(helm_2=release(binary_path=two.path) | FAILS, foreign=release(binary_path="/bin/true") | FAILS)
    assert ran.helm_2["msg"] == "Helm version must be >= 3.0.0, current version is 2.17.0"
    assert ran.foreign["msg"] == "Unable to determine Helm version"


@through_ansible
def test_the_module_class_for_other_collections(run, spy, helm, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/probe.py").write_text(OTHER_COLLECTIONS_MODULE)
    ran = run(
        three={"probe": {}},
        four={"probe": {"binary_path": spy(version="4.0.0-rc.1+build").path}},
        missing={"probe": {"binary_path": "/nonexistent/helm"}} | FAILS,
    )
    assert (ran.three["four"], ran.three["path"]) == (False, str(helm.path))
    assert (ran.four["four"], ran.four["version"]) == (True, "4.0.0-rc.1+build")
    assert "No such file or directory" in ran.missing["msg"]
