"""What depends on helm's version. A wrapper around the real helm claims to be the older one."""

import pytest

from tests.integration.modules.helm.helpers import changes, config_map, edit, write_chart
from tests.support.playbook import CHECK, FAILS, task, warnings_of

pytestmark = pytest.mark.parametrize("major", ["3"])

OTHER_COLLECTIONS_MODULE = """#!/usr/bin/python
from ansible_collections.kubernetes.core.plugins.module_utils.helm import AnsibleHelmModule

module = AnsibleHelmModule(argument_spec={"binary_path": {"type": "path"}}, supports_check_mode=True)
module.exit_json(four=module.is_helm_v4(), version=module.get_helm_version(), path=module.get_helm_binary())
"""


def test_options_that_need_a_newer_helm_fail(play, release, spy):
    old = {"binary_path": spy(version="3.0.0").path}
    gates = {
        **{"plain_http": "3.13.0", "take_ownership": "3.17.0", "skip_schema_validation": "3.16.0"},
        **{"reset_then_reuse_values": "3.14.0", "wait_for_jobs": "3.5.0", "force_conflicts": "4.0.0"},
        "insecure_skip_tls_verify": "3.16.0",
    }
    *gated, server_side, pull, template, as_json, login = play(
        *(release(wait=True, **old, **{option: True}) | FAILS for option in gates),
        release(server_side="auto", **old) | FAILS,
        task("helm_pull", chart_ref="p/demo", destination="dl", chart_ca_cert="ca.crt", **old) | CHECK | FAILS,
        task("helm_template", chart_ref="demo", plain_http=True, **old) | FAILS,
        task("helm_template", chart_ref="demo", set_values=[{"value": "a=1", "value_type": "json"}], **old) | FAILS,
        task("helm_registry_auth", host="127.0.0.1:1", **old) | CHECK | FAILS,
    )
    expected = [f"{option} requires helm >= {minimum}, current version is 3.0.0" for option, minimum in gates.items()]
    assert [result["msg"] for result in gated] == expected
    assert server_side["msg"] == "server_side requires helm >= 4.0.0, current version is 3.0.0"
    assert pull["msg"] == "Parameter chart_ca_cert requires helm >= 3.1.0, current version is 3.0.0"
    assert template["msg"] == expected[0]
    assert as_json["msg"].startswith("This module requires helm >= 3.10.0, to use set_values")
    assert login["msg"] == "Helm version must be >= 3.8.0, current version is 3.0.0"


def test_an_older_helm_still_finds_changes_and_drops_what_it_lacks(play, release, demo, spy, repository):
    refuse = (
        'case "$*" in *--dry-run=server*|*--password-stdin*) echo "unknown flag: --password-stdin" >&2; exit 1; esac'
    )
    old = {"binary_path": spy(version="3.6.0", first=refuse).path}
    write_chart(demo, {"templates/main.yaml": config_map(random="randAlphaNum 16")})
    repository.password = "two words"
    _, same, _, edited, removed, added, login = play(
        release(**old),
        release(**old),
        edit(demo / "templates/main.yaml", "16", "20"),
        release(**old),
        release(state="absent", wait=True, **old),
        task("helm_repository", name="p", url=repository.url, username="bob", password="two words", **old),
        task("helm_registry_auth", host="127.0.0.1:1", plain_http=True, binary_path=spy("b", version="3.17.3").path)
        | CHECK,
    )
    assert changes([same, edited, removed, added]) == [False, True, True, True]
    assert "--wait" not in removed["command"] and "--wait for helm release >= 3.7.0" in warnings_of(removed)
    assert added["command"].endswith("--username=bob --password=********")
    assert "--plain-http" not in login["command"] and "requires helm >= 3.18.0" in warnings_of(login)


def test_a_program_that_is_not_helm_3_or_4(play, release, spy):
    two = spy(first="""[ "$1" = version ] && echo 'Client: &version.Version{SemVer:"v2.17.0"}'; exit 1""")
    ancient, foreign = play(release(binary_path=two.path) | FAILS, release(binary_path="/bin/true") | FAILS)
    assert ancient["msg"] == "Helm version must be >= 3.0.0, current version is 2.17.0"
    assert foreign["msg"] == "Unable to determine Helm version"


def test_the_module_class_for_other_collections(play, spy, helm, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/probe.py").write_text(OTHER_COLLECTIONS_MODULE)
    three, four, missing = play(
        {"probe": {}},
        {"probe": {"binary_path": spy(version="4.0.0-rc.1+build").path}},
        {"probe": {"binary_path": "/nonexistent/helm"}} | FAILS,
    )
    assert (three["four"], three["path"]) == (False, str(helm.path))
    assert (four["four"], four["version"]) == (True, "4.0.0-rc.1+build")
    assert "No such file or directory" in missing["msg"]
