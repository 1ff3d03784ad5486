import contextlib
import re
import subprocess

import pytest

from devel.workspace import CHECKOUT
from tests.support.objects import config_map, service
from tests.support.playbook import CHECK, FAILS, task
from tests.support.pods import config_with_user, shell, start, token_of, with_host_tools

pytestmark = pytest.mark.pods

FORM = {"a b": "é&=", "list": ["1", "2"], "none": None}
# Each is sent by ansible.builtin.uri through kubectl's port forward too.
LIKE_URI = {
    "json": {"path": "/json"},
    "charset": {"path": "/latin", "return_content": True},
    "accepted 404": {"path": "/missing", "status_code": [404], "return_content": True},
    "redirect": {"path": "/moved", "return_content": True},
    "no redirect": {"path": "/moved", "follow_redirects": "none", "status_code": [302]},
    "redirected post": {"path": "/moved", "method": "POST", "follow_redirects": "all", "return_content": True},
    "chunked": {"path": "/chunked", "return_content": True},
    "gzip": {"path": "/gzip", "return_content": True},
    "endless": {"path": "/endless", "timeout": 5},
    "fragment": {"path": "/json#part"},
    "head": {"path": "/latin", "method": "HEAD", "return_content": True},
}
ECHOED_LIKE_URI = {
    "json body": {"method": "put", "body": {"a": [1, "é"]}, "body_format": "json"},
    "form body": {"method": "POST", "body": FORM, "body_format": "form-urlencoded"},
    "raw body": {"method": "POST", "body": "é\n", "headers": {"content-type": "text/plain", "X-Number": 1}},
}
FAILURES = {
    "404": ({"path": "/missing"}, 404, "Status code was 404 and not [200]: HTTP Error 404: Not Found"),
    "other origin": ({"path": "/elsewhere"}, 302, "HTTP Error 302"),
    "endless redirects": ({"path": "/loop"}, -1, "more than 10 redirects"),
    "cut short": ({"path": "/short", "return_content": True}, -1, "before the end of the response"),
    "silent": ({"path": "/silent", "timeout": 1}, -1, "timed out after 1s"),
    "closed port": ({"kind": "Pod", "name": "p", "port": 9, "method": "POST"}, -1, "connection refused"),
    "no pod": ({"name": "empty", "port": None}, -1, "There is no ready pod for Service"),
    "untrusted": ({"scheme": "https", "port": "secure", "validate_certs": False}, -1, "url_validate_certs"),
    "wrong name": ({"scheme": "https", "port": 443, "ca_path": "pod.crt", "server_name": "other"}, -1, "mismatch"),
    "no client certificate": ({"scheme": "https", "port": "mutual", "ca_path": "pod.crt"}, -1, "Request failed"),
    "not tls": ({"scheme": "https", "path": "/", "timeout": 2}, -1, "Request failed"),
    "unknown port": ({"port": 8080}, None, "has no TCP port 8080. It has: 80 (plain), 443 (secure), 444 (mutual)"),
    "which port": ({"port": None}, None, "so set port"),
}


def start_server(stage):
    names = f"subjectAltName=DNS:web.{stage.ns}.svc"
    issue = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    issue += ["-keyout", "pod.key", "-out", "pod.crt", "-subj", "/CN=pod", "-addext", names]
    subprocess.run(issue, cwd=stage.directory, check=True, capture_output=True)
    files = {name: (stage.directory / name).read_text() for name in ("pod.crt", "pod.key")}
    files["serve"] = (CHECKOUT / "tests/support/web_server.sh").read_text()
    server = with_host_tools("p", "socat")
    server["metadata"]["labels"] = {"app": "web"}
    server["spec"]["volumes"].append({"name": "files", "configMap": {"name": "files"}})
    app = server["spec"]["containers"][0]
    app["volumeMounts"].append({"name": "files", "mountPath": "/files"})
    app["ports"] = [{"name": "http", "containerPort": 8080}]
    tls = "cert=/files/pod.crt,key=/files/pod.key"
    listeners = (
        "TCP-LISTEN:8080",
        f"OPENSSL-LISTEN:8443,{tls},verify=0",
        f"OPENSSL-LISTEN:8444,{tls},cafile=/files/pod.crt",
    )
    serve = "".join(f"/tools/socat {one},fork 'EXEC:/bin/busybox sh /files/serve' & " for one in listeners)
    listening = "until [ $(netstat -ltn | grep -c LISTEN) = 3 ]; do sleep 0.1; done; "
    app["command"][-1] = app["command"][-1].replace("touch /ready", f"{serve}{listening}touch /ready")
    ports = [
        {"name": "plain", "port": 80, "targetPort": "http"},
        {"name": "secure", "port": 443, "targetPort": 8443},
        {"name": "mutual", "port": 444, "targetPort": 8444},
    ]
    services = service("web", *ports, selector={"app": "web"}), service("empty", selector={"app": "none"})
    stage.kube.create(config_map("files", files), *services)
    start(stage.kube, server)


@contextlib.contextmanager
def forwarded_by_kubectl(kube):
    config = f"--kubeconfig={kube.environment['KUBECONFIG']}"
    argv = ["kubectl", config, "-n", kube.namespace, "port-forward", "--address=127.0.0.1", "service/web", ":80"]
    with subprocess.Popen(argv, env=kube.environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"127\.0\.0\.1:\d+", process.stdout.readline())[0]
        finally:
            process.kill()


def request_of(result):
    """Return the request that the server has echoed: its first line, its headers and its body."""
    head, _, body = result["content"].partition("\n\n")
    first, *lines = head.split("\n")
    return first, {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}, body


class TestRequests:
    @pytest.fixture(scope="class")
    @classmethod
    def token(cls, stage):
        start_server(stage)
        return token_of(stage.kube, "tester", "get,create pods/portforward", "list pods", "get services")

    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, token, cluster):
        def uri(**arguments):
            return task("k8s_uri", **{"namespace": stage.ns, "name": "web", "port": 80, **arguments})

        def echo(**arguments):
            return uri(**arguments, return_content=True)

        https = {"scheme": "https", "port": "secure", "ca_path": "pod.crt"}
        creator = token_of(stage.kube, "creator", "create pods/portforward", "list pods", "get services")
        big = {"method": "POST", "path": "/count", "body": "{{ 'x' * 3000000 }}"}
        tasks = {
            **{name: uri(**arguments) for name, arguments in LIKE_URI.items()},
            **{name: echo(**arguments) for name, arguments in ECHOED_LIKE_URI.items()},
            **{name: uri(**arguments) | FAILS for name, (arguments, _, _) in FAILURES.items()},
            "as tester": echo(kubeconfig=config_with_user(cluster, token=token)),
            "as creator": uri(kubeconfig=config_with_user(cluster, token=creator), status_code=[-1]) | FAILS,
            "ordinary path": echo(**https) | {"vars": {"kubernetes_core_fast_path": False}},
            "text": echo(path="a b/é%2F?q=1 2&r=%23#fragment", url_username="me", url_password="sesame-42"),
            "header": uri(headers={"Authorization": "Bearer hidden-header"}, method="POST", body="hidden-body"),
            "pod": echo(kind="Pod", name="p", port=None),
            "labels": task("k8s_uri", namespace=stage.ns, label_selectors=["app=web"], port="http"),
            "posing": uri(path="/posing"),
            "long": echo(path="/long"),
            "long https": echo(path="/long", **https),
            "big": echo(**big),
            "big https": echo(**big, **https),
            "unverified": echo(scheme="https", port=443, url_validate_certs=False, headers={"host": "shop.test"}),
            "mutual": uri(**{**https, "port": "mutual"}, url_client_cert="pod.crt", url_client_key="pod.key"),
            "checked get": uri(path="/json") | CHECK,
            "checked post": uri(path="/record", method="POST") | CHECK,
            "refused post": uri(path="/missing", method="POST") | FAILS,
        }
        return stage.run(tasks, args=["-vvv"], env={"ANSIBLE_INJECT_INVOCATION": "true"})

    @pytest.fixture(scope="class")
    @classmethod
    def output(cls, stage, results):
        return stage.play.output

    @pytest.fixture(scope="class")
    @classmethod
    def of_uri(cls, stage, output):
        """The results of ansible.builtin.uri."""
        cases = {**LIKE_URI, **{name: {**one, "return_content": True} for name, one in ECHOED_LIKE_URI.items()}}
        with forwarded_by_kubectl(stage.kube) as address:
            tasks = {}
            for name, arguments in cases.items():
                url = f"http://{address}{arguments.get('path', '/')}"
                others = {key: value for key, value in arguments.items() if key != "path"}
                tasks[name] = task("ansible.builtin.uri", url=url, use_proxy=False, **others)
            return stage.run(tasks)

    @pytest.mark.slow
    @pytest.mark.parametrize("name", LIKE_URI)
    def test_the_result_is_that_of_uri(self, results, of_uri, name):
        own = ("url", "location", "body", "elapsed", "invocation", "changed", "warnings", "deprecations")
        theirs = {key: value for key, value in of_uri[name].items() if key not in own}
        assert {key: results[name].get(key) for key in theirs} == theirs
        assert ("content" in results[name], "json" in results[name]) == ("content" in theirs, "json" in theirs)

    @pytest.mark.slow
    @pytest.mark.parametrize("name", ECHOED_LIKE_URI)
    def test_the_request_is_that_of_uri(self, results, of_uri, name):
        ours, theirs = request_of(results[name]), request_of(of_uri[name])
        assert (ours[0], {**ours[1], "host": ""}, ours[2]) == (theirs[0], {**theirs[1], "host": ""}, theirs[2])

    def test_the_response_is_parsed(self, results):
        result = results["json"]
        assert (result["status"], result["json"], result["pod"]) == (200, {"a": [1, "é"]}, "p")
        assert (result["cookies"], "content" in result) == ({"session": "abc", "theme": "dark"}, False)
        assert [results[name]["content"] for name in ("redirect", "chunked", "gzip")] == ["café", "onetwo", "packed"]

    @pytest.mark.parametrize("name", FAILURES)
    def test_a_failure_names_its_cause(self, results, name):
        _, status, cause = FAILURES[name]
        assert (results[name].get("status"), cause in results[name]["msg"]) == (status, True), results[name]["msg"]

    def test_a_body_that_nobody_wants_is_not_read(self, results):
        assert (results["endless"]["status"], "content" in results["endless"]) == (200, False)

    def test_a_location_is_absolute(self, results, stage):
        assert results["no redirect"]["location"] == f"http://web.{stage.ns}.svc/latin"

    def test_a_failure_has_the_content(self, results):
        assert results["404"]["content"] == "no such page"

    def test_the_pod_gets_no_credential_of_the_cluster(self, results, stage):
        assert request_of(results["as tester"])[1] == {
            "host": f"web.{stage.ns}.svc",
            "user-agent": "ansible-httpget",
            "accept-encoding": "identity",
            "connection": "close",
        }

    def test_a_missing_right_is_named_and_never_counts_as_no_response(self, results):
        assert "needs the verb get on pods/portforward" in results["as creator"]["msg"]

    def test_text_stays_text(self, results):
        first, headers, _ = request_of(results["text"])
        assert (first, headers["authorization"]) == ("GET /a%20b/%C3%A9%2F?q=1%202&r=%23", "Basic bWU6c2VzYW1lLTQy")

    def test_secrets_are_not_shown(self, output):
        assert "invocation" in output
        assert [secret for secret in ("sesame-42", "hidden-header", "hidden-body") if secret in output] == []

    def test_a_pod_is_reached_by_name_or_labels(self, results):
        assert (request_of(results["pod"])[1]["host"], results["labels"]["status"]) == ("localhost:8080", 200)

    def test_a_header_cannot_pose_as_a_result(self, results):
        result = results["posing"]
        assert (result["failed"], result["changed"], result["status"]) == (False, False, 200)

    @pytest.mark.parametrize("suffix", ["", " https"])
    def test_long_bodies_arrive_whole(self, results, suffix):
        assert results[f"long{suffix}"]["content"] == "".join(f"{number}\n" for number in range(1, 300_001))
        assert results[f"big{suffix}"]["content"] == "3000000"

    def test_https(self, results, stage):
        assert results["ordinary path"]["url"] == f"https://web.{stage.ns}.svc/"
        assert (request_of(results["unverified"])[1]["host"], results["mutual"]["status"]) == ("shop.test", 200)

    def test_only_a_write_that_was_not_refused_is_a_change(self, results):
        names = "json", "json body", "refused post", "closed port", "checked get", "checked post"
        assert [results[name]["changed"] for name in names] == [False, True, False, False, False, True]

    def test_check_mode_sends_only_reads(self, results, stage):
        assert (results["checked get"]["status"], shell(stage.kube, "/bin/ls /tmp")) == (200, "")
