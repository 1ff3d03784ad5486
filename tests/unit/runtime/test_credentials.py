import json

import pytest
from ansible.module_utils.common.parameters import remove_values
from ansible.release import __version__ as core_version
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.credentials import (
    connection_secrets,
    no_log_values,
    scrub,
    scrub_messages,
)
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.masking.secret_objects import (
    LAST_APPLIED,
    mask_secret,
)
from ansible_collections.kubernetes.core.plugins.module_utils.version import LooseVersion
from tests.support.strategies import keys

marked = st.text("xyz", max_size=3).map("MARK{}".format)


def test_credentials_are_found_wherever_they_hide(monkeypatch):
    monkeypatch.setenv("K8S_AUTH_PASSWORD", "s1")
    plugin = {
        "args": ["get-token", "--oidc-client-secret=s2", "--password", "s3", "--cluster", "plain"],
        "env": [{"name": "AWS_SECRET_ACCESS_KEY", "value": "s4"}, {"name": "AWS_PROFILE", "value": "plain"}],
    }
    users = [
        {"name": "plain", "user": {"password": 1234}},
        {"name": "plain", "user": {"token": "s5", "exec": plugin, "auth-provider": {"config": {"id-token": "s6"}}}},
    ]
    params = {"kubeconfig": {"users": users}, "proxy": "http://plain:s%37@proxy.test"}
    assert set(connection_secrets(params)) - {""} >= {"1234", "s1", "s2", "s3", "s4", "s5", "s6", "s7", "s%37"}
    assert "plain" not in set(connection_secrets(params))


def test_no_log_options_are_found_under_aliases_and_in_suboptions():
    options = {"a": {"no_log": True, "aliases": ["b"]}, "c": {"options": {"d": {"no_log": True}, "e": {}}}}
    assert set(no_log_values(options, {"b": "s1", "c": [{"d": "s2", "e": "plain"}]})) == {"s1", "s2"}


@given(st.sets(marked, min_size=1), st.text())
def test_scrubbing_leaves_no_secret(secrets, filler):
    value = {"list": [f"{filler}{secret}" for secret in secrets], "flag": True}
    scrubbed = scrub(value, secrets)
    assert not any(secret in text for secret in secrets for text in scrubbed["list"])
    assert scrubbed["flag"] is True


@pytest.mark.skipif(LooseVersion(core_version) >= LooseVersion("2.22"), reason="ansible-core no longer masks results")
@given(st.text("01.a", min_size=1, max_size=3), st.lists(st.text("01a") | st.integers(0, 120) | st.just(1.01)))
def test_scrubbing_with_numbers_agrees_with_ansible(secret, values):
    assert scrub({"a": values}, {secret}, numbers=True) == remove_values({"a": values}, {secret})


@pytest.mark.parametrize("key", ["msg", "warnings", "command", "error", "exception"])
def test_messages_are_masked(key):
    assert scrub_messages({key: "a word"}, {"word"}) == {key: "a ********"}


@pytest.mark.parametrize(
    "result",
    [
        {"resources": [{"data": {"msg": "a word"}}]},
        {"result": {"kind": "Report", "results": [{"msg": "a word"}]}},
        {"result": {"results": [{"result": {"data": {"error": "a word"}}}]}},
        {"diff": {"after": "a word"}},
        {"stdout": "a word", "command": "helm template"},
        {"stdout": "a word", "failed": True},
        {"error": 404},
    ],
)
def test_data_is_not_masked(result):
    assert scrub_messages(result, {"word", "40"}) == result


def test_the_output_of_a_failed_helm_is_masked():
    assert scrub_messages({"failed": True, "command": "helm", "stderr": "a word"}, {"word"})["stderr"] == "a ********"


@given(st.dictionaries(keys, marked), st.dictionaries(keys, marked))
def test_masking_shows_which_keys_changed_and_no_value(old, new):
    def secret(data):
        return {"data": data, "metadata": {"annotations": {LAST_APPLIED: json.dumps(data)}}}

    before, after = mask_secret(secret(old), secret(new))
    assert "MARK" not in json.dumps([before, after])
    for key in {*old, *new}:
        assert (before["data"].get(key) == after["data"].get(key)) == (old.get(key) == new.get(key))
