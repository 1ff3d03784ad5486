import json

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.cli.cluster import helms_settings
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException


@pytest.fixture
def settings(tmp_path, monkeypatch):
    """Returns the settings for a kubeconfig of one context. Nothing is sent."""
    for name in ("https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)

    def resolve(cluster=None, user=None, **environment):
        kubeconfig = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": "https://cluster.invalid", **(cluster or {})}}],
            "users": [{"name": "u", "user": user or {"token": "stored"}}],
        }
        (tmp_path / "config").write_text(json.dumps(kubeconfig))
        return helms_settings({"KUBECONFIG": str(tmp_path / "config"), **environment})

    return resolve


def test_a_host_and_a_token_keep_the_rest_of_the_kubeconfig(settings):
    found = settings({"certificate-authority-data": "Y2E="}, HELM_KUBEAPISERVER="https://b.invalid", HELM_KUBETOKEN="t")
    assert (found.host, found.credentials.current().authorization) == ("https://b.invalid", "Bearer t")
    assert found.authority.data == b"ca"


def test_a_ca_file_switches_verification_back_on(settings):
    assert settings({"insecure-skip-tls-verify": True}, HELM_KUBECAFILE="/ca.crt").verify


def test_no_credentials_go_over_plain_http(settings):
    found = settings({"server": "http://cluster.invalid"}, HELM_KUBEASUSER="ann", HELM_KUBEASGROUPS="a,b")
    assert found.credentials.current().authorization is None
    assert [value for _, value in found.impersonation] == ["ann", "a", "b"]


def test_the_proxy_of_the_environment_is_not_for_loopback(settings, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "http://proxy.invalid")
    assert settings().proxy == "http://proxy.invalid"
    assert settings({"server": "https://127.0.0.1:1"}).proxy is None


def test_an_uncertain_user_is_refused(settings):
    with pytest.raises(CoreException, match="both a token and a tokenFile"):
        settings(user={"tokenFile": "token"}, HELM_KUBETOKEN="t")


def test_there_is_no_default_address():
    with pytest.raises(CoreException, match="no kubeconfig sets a current-context"):
        helms_settings({"KUBECONFIG": "/nonexistent"})
