"""What helm and kubectl are given, in the cases that test_same_choice does not generate."""

import json
from pathlib import Path

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.context import choose_context
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.handover import program_environment
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.options import ConnectionOptions
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException


@pytest.fixture
def hand_over(tmp_path):
    def run(user, server="https://a.test", **given):
        config = {
            "current-context": "c",
            "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
            "clusters": [{"name": "c", "cluster": {"server": server}}],
            "users": [{"name": "u", "user": user}],
        }
        (tmp_path / "config").write_text(json.dumps(config))
        options = ConnectionOptions(kubeconfig=str(tmp_path / "config"), is_for_program=True, environment={}, **given)
        environment = program_environment(choose_context(options), options, str(tmp_path))
        return environment, json.loads(Path(environment["KUBECONFIG"].split(":")[0]).read_text())

    return run


def test_a_user_whose_token_gets_refreshed_stays_in_its_file(hand_over, tmp_path):
    environment, config = hand_over({"auth-provider": {"name": "oidc"}})
    assert environment["KUBECONFIG"].endswith(f":{tmp_path}/config")
    assert (config["users"], config["contexts"][0]["context"]["user"]) == ([], "u")
    assert environment["HELM_KUBECONTEXT"] == config["contexts"][0]["name"] != "c"


def test_a_token_that_would_not_be_sent_is_refused(hand_over):
    with pytest.raises(CoreException, match="send no credentials to an http:// server"):
        hand_over({}, server="http://a.test", api_key="t")


def test_the_kubeconfigs_credentials_are_left_out_over_plain_http(hand_over):
    assert hand_over({"token": "t", "as": "jo"}, server="http://a.test")[1]["users"][0]["user"] == {"as": "jo"}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"proxy": "p.test:3128"}, "http://p.test:3128"),
        ({"proxy": "socks5h://p.test"}, "socks5://p.test"),
        ({"proxy": "http://p.test", "proxy_headers": {"proxy_basic_auth": "me:p@w"}}, "http://me:p%40w@p.test"),
        ({"proxy": "http://p.test", "no_proxy": "a.test"}, None),
    ],
)
def test_the_proxy_is_written_as_go_reads_it(hand_over, given, expected):
    assert hand_over({}, **given)[1]["clusters"][0]["cluster"].get("proxy-url") == expected
