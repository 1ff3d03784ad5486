import pytest

from ansible_collections.kubernetes.core.plugins.module_utils import _libraries
from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._kubeconfig import context
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._proxy import bypasses
from ansible_collections.kubernetes.core.plugins.module_utils.k8s._settings import resolve_settings

LOGIN = {"host": "https://cluster.test", "api_key": "t"}


def resolve(*sources):
    return resolve_settings(*sources, warn=pytest.fail)


def test_option_beats_keyword_beats_environment(monkeypatch):
    for name, value in {
        "HOST": "https://env.test",
        "SSL_CA_CERT": "second",
        "CA_CERT": "first",
        "IMPERSONATE_GROUPS": "a,, b",
    }.items():
        monkeypatch.setenv(f"K8S_AUTH_{name}", value)
    settings = resolve(
        {"api_key": "option", "host": None}, {"api_key": "keyword", "host": "keyword.test:6443/", "verify_ssl": "No"}
    )
    assert (settings.host, settings.verify, settings.authority.path) == ("https://keyword.test:6443", False, "first")
    assert settings.credentials.current().authorization == "Bearer option"
    assert settings.impersonation == (("Impersonate-Group", "a"), ("Impersonate-Group", "b"))


def test_first_entry_and_last_current_context_win(tmp_path):
    entry = "clusters: [{name: c, cluster: {server: 'https://%s.test'}}]\ncurrent-context: %s\n"
    contexts = "contexts: [{name: two, context: {cluster: c, namespace: ns}}]"
    (tmp_path / "1").write_text(entry % ("one", "one"))
    (tmp_path / "2").write_text(entry % ("two", "two") + contexts)
    settings = resolve({"kubeconfig": f"{tmp_path}/1:{tmp_path}/2", "use_context_namespace": True})
    assert (settings.host, settings.default_namespace) == ("https://one.test", "ns")


def test_service_account_of_a_pod(monkeypatch, tmp_path):
    for name in ("token", "ca.crt", "namespace"):
        (tmp_path / name).write_text(f"the-{name}\n")
    monkeypatch.setattr(context, "_SERVICE_ACCOUNT", str(tmp_path))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "2001:db8::1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "443")
    settings = resolve({"use_context_namespace": True})
    assert (settings.host, settings.default_namespace) == ("https://[2001:db8::1]:443", "the-namespace")
    assert settings.credentials.current().authorization == "Bearer the-token"


@pytest.mark.parametrize(("client", "proxy"), [("33.1.0", None), ("37.0.3", "http://proxy.test")])
def test_proxy_variables_count_as_for_the_installed_client(monkeypatch, mocker, client, proxy):
    mocker.patch.object(_libraries, "installed_version", return_value=client)
    monkeypatch.setenv("https_proxy", "proxy.test")
    monkeypatch.setenv("no_proxy", "direct.test")
    assert resolve(LOGIN).proxy == proxy and resolve({**LOGIN, "host": "https://a.direct.test"}).proxy is None


def test_old_and_missing_clients(mocker):
    version = mocker.patch.object(_libraries, "installed_version", return_value="12.0.1")
    warnings = []
    with pytest.raises(CoreException, match=r"This is required to use in-memory config\."):
        resolve_settings({"kubeconfig": {}}, warn=warnings.append)
    assert warnings == ["kubernetes<24.2.0 is not supported or tested. Some features may not work."]
    version.return_value = None
    with pytest.raises(CoreException, match=r"Failed to import the required Python library \(kubernetes\)"):
        resolve(LOGIN)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("*", True),
        (".b.test", True),
        ("a.b.test:6443", True),
        ("x, b.test", True),
        ("ab.test", False),
        ("b.test:1", False),
        ("", False),
    ],
)
def test_no_proxy(rule, expected):
    assert bypasses("https://A.b.test:6443", rule) == expected
