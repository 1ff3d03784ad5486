"""Which requests are sent again, and what an answer means. The pool answers from a script, on a clock of its own."""

import io
import json
import ssl
import time

import pytest
import urllib3

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.connection import Connection
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.credentials import (
    Credential,
    CredentialCache,
)
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client import pool
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import (
    ApiError,
    GatewayError,
    RequestError,
)
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import CONFIG_MAPS, Ref
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.request import JSON_PATCH

REF = Ref(CONFIG_MAPS, "ns", "c")
CALLS = {
    "read": lambda api: api.read(REF),
    "create": lambda api: api.create(REF, {"metadata": {"name": "c"}}),
    "patch": lambda api: api.patch(REF, {}),
    "replace": lambda api: api.replace(REF, {}),
    "delete": lambda api: api.delete(REF, "uid"),
    "generate": lambda api: api.create(REF, {"metadata": {"generateName": "c-"}}),
    "json patch": lambda api: api.patch(REF, [], JSON_PATCH),
}
NOT_IDEMPOTENT = ("generate", "json patch")


def answer(status, body=None, **headers):
    text = json.dumps({"kind": "Status", "message": "refused"}) if body is None else body
    return status, text, {name.replace("_", "-"): value for name, value in headers.items()}


OK = answer(200, "{}")
HTML_404 = answer(404, "<html>No route</html>")
WEBHOOK_DOWN = answer(500, '{"message": "Internal error occurred: failed calling webhook \\"x\\""}')
REFUSED = urllib3.exceptions.NewConnectionError(None, "Connection refused")
BROKEN = urllib3.exceptions.ProtocolError("Connection broken")


class Server:
    """Gives its answers in turn, and then repeats the last."""

    def __init__(self):
        self.answers, self.requests, self.now = [], [], 0.0

    def api(self, *answers, tokens=("t",), reused=False, **settings):
        self.answers, remaining = list(answers), list(tokens)
        credentials = CredentialCache(lambda: Credential(take(remaining), reused=reused))
        return Api.open(Connection(f"https://{id(self)}.test", credentials, **settings), lambda: None, pytest.fail)

    def urlopen(self, method, url, **request):
        self.requests.append(request)
        given = take(self.answers)
        if isinstance(given, Exception):
            raise given
        return urllib3.HTTPResponse(io.BytesIO(given[1].encode()), given[2], given[0], reason="Reason")

    def sleep(self, seconds):
        self.now += seconds


def take(script):
    return script.pop(0) if len(script) > 1 else script[0]


@pytest.fixture
def server(monkeypatch):
    scripted = Server()
    monkeypatch.setattr(pool, "_pool", lambda route: scripted)
    monkeypatch.setattr(time, "sleep", scripted.sleep)
    monkeypatch.setattr(time, "monotonic", lambda: scripted.now)
    return scripted


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize(
    ("fault", "if_idempotent", "otherwise"),
    [
        (answer(429, Retry_After="1"), 11, 11),
        (answer(429), 5, 5),
        (answer(429, '{"details": {"causes": [{"reason": "DisruptionBudget"}]}}', Retry_After="1"), 1, 1),
        (answer(500, Retry_After="1"), 11, 1),
        (answer(500), 1, 1),
        (answer(502), 5, 1),
        (answer(503), 5, 1),
        (answer(504), 5, 1),
        (answer(403), 1, 1),
        (answer(422), 1, 1),
        (REFUSED, 5, 5),
        (BROKEN, 5, 1),
        (urllib3.exceptions.SSLError(ssl.SSLEOFError()), 5, 1),
        (urllib3.exceptions.SSLError(ssl.SSLCertVerificationError()), 1, 1),
        (urllib3.exceptions.ReadTimeoutError(None, "", "Read timed out"), 1, 1),
    ],
)
def test_attempts_when_a_fault_lasts(server, call, fault, if_idempotent, otherwise):
    with pytest.raises(RequestError):
        CALLS[call](server.api(fault))
    assert len(server.requests) == (otherwise if call in NOT_IDEMPOTENT else if_idempotent)


@pytest.mark.parametrize("fault", [answer(429), answer(503), REFUSED, BROKEN])
def test_a_passing_fault_changes_neither_the_request_nor_its_answer(server, fault):
    assert server.api(fault, fault, answer(200, '{"a": 1}')).patch(REF, {"b": 2}) == {"a": 1}
    assert server.requests == [server.requests[0]] * 3


@pytest.mark.parametrize(("asked", "paused"), [("7", 7), ("3600", 60)])
def test_the_pause_is_the_one_asked_for_up_to_a_minute(server, asked, paused):
    server.api(answer(429, Retry_After=asked), OK).read(REF)
    assert server.now == paused


def test_the_default_timeout_is_above_the_servers_own(server):
    server.api(OK).read(REF)
    assert server.requests[0]["timeout"] == 70


@pytest.mark.parametrize(("call", "is_uncertain"), [("read", False), ("patch", True), ("generate", True)])
def test_a_lost_answer_says_whether_it_may_have_been_carried_out(server, call, is_uncertain):
    with pytest.raises(RequestError, match="Connection broken") as caught:
        CALLS[call](server.api(BROKEN))
    assert ("may have carried it out" in str(caught.value)) == is_uncertain


@pytest.mark.parametrize("second", [answer(404), answer(409)])
def test_a_resent_deletion_spares_a_successor_and_counts_as_done(server, second):
    assert server.api(BROKEN, second).delete(REF, "first-uid")["status"] == "Success"
    assert json.loads(server.requests[1]["body"])["preconditions"] == {"uid": "first-uid"}


@pytest.mark.parametrize(
    ("call", "refusal", "reused", "sent"),
    [
        ("read", answer(401), False, ["old", "new"]),
        ("read", answer(403), False, ["old"]),
        ("read", answer(403, "system:anonymous"), False, ["old", "new"]),
        ("read", answer(403), True, ["old", "new"]),
        ("generate", answer(401), False, ["old"]),
        ("generate", answer(401), True, ["old", "new"]),
    ],
)
def test_a_refused_credential_is_renewed_once(server, call, refusal, reused, sent):
    with pytest.raises(ApiError):
        CALLS[call](server.api(refusal, tokens=("old", "new", "newer"), reused=reused))
    assert [request["headers"]["Authorization"] for request in server.requests] == sent


@pytest.mark.parametrize(
    ("call", "fault", "is_awaited"),
    [
        ("generate", REFUSED, True),
        ("generate", WEBHOOK_DOWN, True),
        ("read", answer(503), True),
        ("read", BROKEN, True),
        ("read", answer(500, "conversion webhook for x failed"), True),
        ("patch", answer(503), False),
        ("patch", BROKEN, False),
        ("create", answer(500, '{"message": "denied: Internal error occurred: failed calling webhook"}'), False),
    ],
)
def test_retry_timeout_awaits_only_what_was_not_carried_out(server, call, fault, is_awaited):
    with pytest.raises(RequestError):
        CALLS[call](server.api(fault, retry_timeout=100))
    assert (100 <= server.now < 110) if is_awaited else (server.now < 3)


@pytest.mark.parametrize("refusal", [answer(404), answer(404, "404 page not found", Audit_Id="1")])
def test_the_api_servers_404_means_gone(server, refusal):
    api = server.api(refusal)
    assert (api.get(REF), api.read_all(Ref(CONFIG_MAPS, "ns")), api.delete(REF, "uid")) == (None, [], None)


@pytest.mark.parametrize(
    "refusal", [HTML_404, answer(404, "404 page not found"), answer(404, '{"message": "no route"}'), answer(405, "")]
)
@pytest.mark.parametrize(
    "call", [lambda api: api.get(REF), lambda api: api.read_all(Ref(CONFIG_MAPS, "ns")), CALLS["delete"]]
)
def test_a_gateways_404_does_not(server, refusal, call):
    with pytest.raises(GatewayError):
        call(server.api(refusal))


def test_behind_a_gateway_the_list_of_groups_says_what_is_not_served(server):
    groups = answer(200, json.dumps({"groups": [{"versions": [{"groupVersion": "a.test/v1", "version": "v1"}]}]}))
    assert server.api(HTML_404, groups).discovery.resources("b.test/v1") == []
    with pytest.raises(GatewayError):
        server.api(HTML_404, groups).discovery.resources("a.test/v1")
