import os

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.kubeconfig import context
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.proxy import bypasses, choose_proxy
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.settings import resolve_settings
from ansible_collections.kubernetes.core.plugins.module_utils._runtime import libraries as _libraries
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException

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


@pytest.fixture
def route(mocker):
    """Return the proxy that is chosen with this version of the kubernetes package and only these variables."""

    def choose(client, host="https://cluster.test", **variables):
        mocker.patch.object(_libraries, "installed_version", return_value=client)
        mocker.patch.dict(os.environ, variables, clear=True)
        return choose_proxy(host, None, None, None)

    return choose


@pytest.mark.parametrize(
    ("variable", "clients"),
    [
        ("HTTPS_PROXY", [None, "34.1.0", "36.0.3", "37.0.3"]),
        ("https_proxy", [None, "34.1.0", "36.0.3", "37.0.3"]),
        ("ALL_PROXY", ["37.0.3"]),
        ("HTTP_PROXY", []),
    ],
)
def test_proxy_variables_count_as_for_the_installed_client(route, variable, clients):
    every_client = [None, "33.1.0", "34.1.0", "36.0.3", "37.0.3"]
    assert [client for client in every_client if route(client, **{variable: "proxy.test"})] == clients


def test_no_proxy_variable_overrules_the_others(route):
    assert route("37.0.3", HTTPS_PROXY="proxy.test", NO_PROXY="cluster.test:443") is None


def test_without_a_client_loopback_is_direct_as_in_kubectl(route):
    assert route(None, "https://127.0.0.1:6443", HTTPS_PROXY="proxy.test") is None


@pytest.mark.parametrize(("word", "expected"), [("off", False), ("n", False), ("False", False), ("on", True)])
def test_a_keyword_takes_ansibles_words_for_booleans(word, expected):
    settings = resolve({**LOGIN, "use_context_namespace": word, "validate_certs": word})
    assert (settings.default_namespace == "default", settings.verify) == (expected, expected)


def test_a_keyword_that_is_no_boolean_is_refused():
    with pytest.raises(CoreException, match="use_context_namespace must be true or false, not 'maybe'"):
        resolve({**LOGIN, "use_context_namespace": "maybe"})


def test_a_variable_that_says_off_leaves_verification_on(monkeypatch):
    monkeypatch.setenv("K8S_AUTH_VALIDATE_CERTS", "off")
    assert resolve(LOGIN).verify


def installed(mocker, **versions):
    mocker.patch.object(_libraries, "installed_version", {"urllib3": "2.0", "pyyaml": "6.0", **versions}.get)


def test_an_old_client_gets_the_warning_and_the_gates_of_the_reference(mocker):
    installed(mocker, kubernetes="12.0.1")
    warnings = []
    with pytest.raises(CoreException, match=r"This is required to use in-memory config\."):
        resolve_settings({"kubeconfig": {}}, warn=warnings.append)
    assert warnings == ["kubernetes<24.2.0 is not supported or tested. Some features may not work."]


def test_the_kubernetes_package_is_not_demanded(mocker):
    installed(mocker)
    assert resolve(LOGIN).host == LOGIN["host"]


@pytest.mark.parametrize("version", [None, "1.25.8"])
def test_urllib3_is_demanded_with_the_name_of_its_package(mocker, version):
    installed(mocker, urllib3=version)
    with pytest.raises(CoreException, match=r"required Python library \(urllib3>=1.26\).*python3-urllib3"):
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


@pytest.mark.parametrize(
    ("host", "rule", "expected"),
    [
        ("https://b.test", "b.test:443", True),
        ("http://b.test", "b.test:80", True),
        ("https://b.test", "b.test:80", False),
        ("https://10.0.0.1", "10.0.0.1:443", True),
        ("https://[2001:db8::1]", "[2001:db8::1]:443", True),
        ("https://[2001:db8::1]", "2001:db8::1", True),
        ("https://[2001:db8::1]", "[2001:db8::1]:6443", False),
    ],
)
def test_no_proxy_knows_default_ports(host, rule, expected):
    assert bypasses(host, rule) == expected
