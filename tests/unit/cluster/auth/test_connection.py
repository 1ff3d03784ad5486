import json

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth import context
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.connection import Connection
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.proxy import bypasses, choose_proxy
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._runtime import libraries as _libraries
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException

LOGIN = {"host": "https://cluster.test", "api_key": "t"}
CERTIFICATE = {"client-certificate-data": "Y3J0", "client-key-data": "a2V5"}
FAILING_PLUGIN = {"exec": {"command": "false"}}
resolve = Connection.of


def kubeconfig(user=None, **cluster):
    return {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": "https://file.test", **cluster}}],
        "users": [{"name": "u", "user": user or {}}],
    }


def authorization(connection):
    return connection.credentials.current().authorization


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
    assert (settings.host, settings.verify, settings.authority.path[-6:]) == (
        "https://keyword.test:6443",
        False,
        "/first",
    )
    assert settings.credentials.current().authorization == "Bearer option"
    assert settings.impersonation == (("Impersonate-Group", "a"), ("Impersonate-Group", "b"))


def test_an_empty_option_does_not_hide_its_variable(monkeypatch, tmp_path):
    (tmp_path / "config").write_text(json.dumps(kubeconfig({"token": "of-the-file"})))
    monkeypatch.setenv("K8S_AUTH_KUBECONFIG", str(tmp_path / "config"))
    monkeypatch.setenv("K8S_AUTH_API_KEY", "of-the-variable")
    found = resolve({"kubeconfig": "", "api_key": ""})
    assert (found.host, authorization(found)) == ("https://file.test", "Bearer of-the-variable")


def test_the_first_file_wins(tmp_path):
    entry = "clusters: [{name: c, cluster: {server: 'https://%s.test'}}]\ncurrent-context: %s\n"
    contexts = "contexts: [{name: two, context: {cluster: c, namespace: ns}}]"
    (tmp_path / "1").write_text(entry % ("one", "two"))
    (tmp_path / "2").write_text(entry % ("two", "other") + contexts)
    settings = resolve({"kubeconfig": f"{tmp_path}/1:{tmp_path}/2", "use_context_namespace": True})
    assert (settings.host, settings.default_namespace) == ("https://one.test", "ns")


@pytest.mark.parametrize("user", [CERTIFICATE, FAILING_PLUGIN, {"token": "x", "tokenFile": "/x"}, {"as": "admin"}])
def test_api_key_alone_decides_the_user(user):
    found = resolve({"kubeconfig": kubeconfig(user), "api_key": "t"})
    assert (authorization(found), found.certificate, found.key, found.impersonation) == ("Bearer t", None, None, ())


@pytest.mark.parametrize(
    ("user", "cluster", "options", "expected"),
    [
        ({"token": "t"}, {}, {"host": "https://other.test"}, "Bearer t"),
        ({"token": "t"}, {}, {"host": "http://other.test"}, None),
        (FAILING_PLUGIN, {}, {"host": "http://other.test"}, None),
        ({"token": "t"}, {"server": "http://file.test"}, {}, "Bearer t"),
        ({"token": "t", "tokenFile": "/nonexistent"}, {}, {}, "Bearer t"),
        ({"token": "t", **FAILING_PLUGIN}, {}, {}, "Bearer t"),
        ({"token": "t"}, {}, {"username": "a", "password": "b"}, "Bearer t"),
        (CERTIFICATE, {}, {"username": "a", "password": "b"}, None),
        ({"username": "a", "password": "x"}, {}, {"password": "b"}, "Basic YTpi"),
        ({}, {"server": "http://a:b@file.test"}, {}, "Basic YTpi"),
    ],
)
def test_which_credential_is_sent(user, cluster, options, expected):
    assert authorization(resolve({"kubeconfig": kubeconfig(user, **cluster), **options})) == expected


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ({}, "No configuration found in /nonexistent/kubeconfig"),
        ({"kubeconfig": "/missing", "host": "https://a.test"}, "No such file or directory: /missing"),
        ({"kubeconfig": {**kubeconfig(), "current-context": ""}}, "It sets no current-context"),
        ({"kubeconfig": {**kubeconfig(), "clusters": []}}, "name c in clusters list"),
        ({"kubeconfig": kubeconfig(server="")}, "The cluster c has no server"),
        ({"kubeconfig": kubeconfig(), "context": ""}, "context is empty"),
        ({"kubeconfig": kubeconfig(), "host": ""}, "host is empty"),
        ({"kubeconfig": ["a"]}, "a string or dict expected"),
        (
            {"kubeconfig": {**kubeconfig(), "users": [{"name": "u", "user": {"token": token}} for token in "ab"]}},
            "two different users named u",
        ),
        ({**LOGIN, "host": "ftp://a.test"}, "must be an http or https URL"),
        ({**LOGIN, "request_timeout": 0}, "request_timeout must be a positive number"),
        ({**LOGIN, "retry_timeout": "soon"}, "retry_timeout must be a positive number"),
    ],
)
def test_what_is_not_sure_is_refused(given, text):
    with pytest.raises(CoreException, match=f"^Could not create API client: .*{text}"):
        resolve(given)


def test_an_empty_token_is_not_sent(tmp_path):
    (tmp_path / "token").write_text("\n")
    with pytest.raises(CoreException, match=f"the token file {tmp_path}/token is empty"):
        authorization(resolve({"kubeconfig": kubeconfig({"tokenFile": str(tmp_path / "token")})}))
    with pytest.raises(CoreException, match="the token is empty"):
        authorization(resolve({**LOGIN, "api_key": " "}))


class TestInAPod:
    @pytest.fixture(autouse=True)
    def pod(self, monkeypatch, tmp_path):
        for name in ("token", "ca.crt", "namespace"):
            (tmp_path / name).write_text(f"the-{name}\n")
        monkeypatch.setattr(context, "_SERVICE_ACCOUNT", str(tmp_path))
        monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "2001:db8::1")
        monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "443")

    def test_the_service_account_serves_without_a_kubeconfig(self):
        found = resolve({"use_context_namespace": True})
        assert (found.host, found.default_namespace) == ("https://[2001:db8::1]:443", "the-namespace")
        assert authorization(found) == "Bearer the-token"

    def test_api_key_replaces_its_token(self):
        assert authorization(resolve({"api_key": "t"})) == "Bearer t"

    @pytest.mark.parametrize("variables", [{"KUBECONFIG": "{}/.kube/config"}, {"KUBECONFIG": "", "HOME": "{}"}])
    def test_a_kubeconfig_comes_first(self, monkeypatch, tmp_path, variables):
        (tmp_path / ".kube").mkdir()
        (tmp_path / ".kube/config").write_text(json.dumps(kubeconfig()))
        for name, value in variables.items():
            monkeypatch.setenv(name, value.format(tmp_path))
        found = resolve({})
        assert (found.host, authorization(found)) == ("https://file.test", None)

    @pytest.mark.parametrize("given", [{"kubeconfig": "/dev/null"}, {"context": "production"}])
    def test_it_does_not_stand_in_for_what_the_task_names(self, given):
        with pytest.raises(CoreException, match="No configuration found"):
            resolve(given)


@pytest.mark.parametrize(
    ("variables", "host", "given", "expected"),
    [
        ({"HTTPS_PROXY": "upper", "https_proxy": "lower"}, "https://a.test", None, "http://upper"),
        ({"https_proxy": "lower"}, "https://a.test", None, "http://lower"),
        ({"HTTP_PROXY": "plain", "ALL_PROXY": "all"}, "https://a.test", None, None),
        ({"HTTP_PROXY": "plain"}, "http://a.test", None, "http://plain"),
        ({"HTTPS_PROXY": "p"}, "https://localhost:6443", None, None),
        ({"HTTPS_PROXY": "p"}, "https://[::1]:6443", None, None),
        ({"HTTPS_PROXY": "p", "NO_PROXY": "a.test:443"}, "https://a.test", None, None),
        ({"HTTPS_PROXY": "p", "NO_PROXY": "*"}, "https://127.0.0.1", "given", "http://given"),
    ],
)
def test_proxy_variables(mocker, variables, host, given, expected):
    mocker.patch.dict("os.environ", variables, clear=True)
    assert choose_proxy(host, given, None) == expected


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


@pytest.mark.parametrize("version", [None, "12.0.1"])
def test_the_kubernetes_package_decides_nothing(mocker, version):
    installed(mocker, kubernetes=version)
    api = Api.open(resolve({"kubeconfig": kubeconfig(), "no_proxy": "*"}), lambda: None, pytest.fail)
    assert api.transport.connection.host == "https://file.test"


@pytest.mark.parametrize("version", [None, "1.25.8"])
def test_urllib3_is_demanded_with_the_name_of_its_package(mocker, version):
    installed(mocker, urllib3=version)
    with pytest.raises(CoreException, match=r"required Python library \(urllib3>=1.26\).*python3-urllib3"):
        Api.open(resolve(LOGIN), lambda: None, pytest.fail)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("*", True),
        (".b.test", True),
        ("a.b.test:6443", True),
        ("x, b.test", True),
        ("*.b.test", True),
        (".a.b.test", False),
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
