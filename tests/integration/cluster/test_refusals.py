"""Every module gives the HTTP status of a refusal, and none takes a gateway's 404 for the API server's."""

import http.server

import pytest

from tests.support.gateway import Server
from tests.support.objects import config_map
from tests.support.playbook import FAILS, task
from tests.support.pods import token_of

MAP = {"kind": "ConfigMap", "name": "c", "namespace": "default"}
WORKLOAD = {"api_version": "apps/v1", "kind": "Deployment", "name": "d", "namespace": "default"}
POD = {"pod": "p", "namespace": "default"}
TASKS = {
    "present": ("k8s", MAP),
    "absent": ("k8s", {**MAP, "state": "absent"}),
    "patched": ("k8s", {**MAP, "state": "patched"}),
    "several": ("k8s", {"definition": [config_map("a"), config_map("b")], "namespace": "default"}),
    "info": ("k8s_info", MAP),
    "list": ("k8s_info", {"kind": "ConfigMap", "namespace": "default"}),
    "service": ("k8s_service", {"name": "s", "namespace": "default", "ports": [{"port": 80}]}),
    "json_patch": ("k8s_json_patch", {**MAP, "patch": [{"op": "remove", "path": "/data"}]}),
    "metadata": ("k8s_metadata", {**MAP, "labels": {"a": "b"}}),
    "scale": ("k8s_scale", {**WORKLOAD, "replicas": 1}),
    "rollback": ("k8s_rollback", WORKLOAD),
    "drain": ("k8s_drain", {"name": "no-such-node"}),
    "taint": ("k8s_taint", {"name": "no-such-node", "taints": [{"key": "a", "effect": "NoSchedule"}]}),
    "log": ("k8s_log", {"name": "p", "namespace": "default"}),
    "exec": ("k8s_exec", {**POD, "command": "true"}),
    "cp": ("k8s_cp", {**POD, "content": "a", "remote_path": "/a"}),
}


class NoRoute(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(404)

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass


class TestRefusals:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        with Server(NoRoute) as gateway:
            connections = {403: {"api_key": token_of(stage.kube, "powerless")}, 404: {"host": gateway.url}}
            return stage.run(
                {
                    f"{name} {status}": task(module, **options, **connection) | FAILS
                    for name, (module, options) in TASKS.items()
                    for status, connection in connections.items()
                }
            )

    @pytest.mark.parametrize("name", TASKS)
    def test_error_is_the_http_status(self, results, name):
        assert results[f"{name} 403"]["error"] == 403

    @pytest.mark.parametrize("name", TASKS)
    def test_a_gateways_404_fails_the_task(self, results, name):
        assert "not as an API server does" in results[f"{name} 404"]["msg"]
