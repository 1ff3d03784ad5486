"""The modules that work with pods refuse bad input before any request, and name the option."""

import pytest

from tests.support.objects import IMAGE, config_map, job
from tests.support.playbook import FAILS, task

EXEC = {"command": "true"}
WEB = {"kind": "Deployment", "name": "web"}
JOB = job("once", "true")
CASES = [
    ("k8s_exec", EXEC, "missing required arguments: pod"),
    ("k8s_exec", {**EXEC, "pod": ""}, "pod is empty"),
    ("k8s_exec", {**EXEC, "name": "web"}, "name needs kind"),
    ("k8s_exec", {**EXEC, **WEB, "name": ""}, "name is empty"),
    ("k8s_exec", {**EXEC, "label_selectors": [], "all_pods": True}, "label_selectors is empty"),
    ("k8s_exec", {**EXEC, "label_selectors": ["a=b", " "], "all_pods": True}, "label_selectors is empty"),
    ("k8s_exec", {**EXEC, "label_selectors": None, "all_pods": True}, "missing required arguments: pod"),
    ("k8s_exec", {**EXEC, "label_selectors": ["a b"]}, "label_selectors: 'a b' is not a valid"),
    ("k8s_exec", {**EXEC, "label_selectors": ["a"], "kind": "Deployment"}, "combined with kind Deployment"),
    ("k8s_exec", {**EXEC, "pod": "p", "all_pods": True}, "all_pods needs kind and name"),
    ("k8s_exec", {**EXEC, **WEB, "all_pods": True, "stdout_file": "out"}, "stdout_file holds the output of one"),
    ("k8s_exec", {**EXEC, **WEB, "stdout_file": ""}, "stdout_file is empty"),
    ("k8s_exec", {**EXEC, **WEB, "stdout_file": "tmp"}, "stdout_file tmp is a directory"),
    ("k8s_exec", {**EXEC, **WEB, "stdout_file": "playbook.yml/out"}, "stdout_file playbook.yml/out cannot be"),
    ("k8s_exec", {**EXEC, **WEB, "stdout_file": "out", "stdout_encoding": "base64"}, "stdout_encoding cannot"),
    ("k8s_exec", {**EXEC, **WEB, "stdin_file": "absent"}, "stdin_file absent does not exist"),
    ("k8s_exec", {**EXEC, **WEB, "stdin_file": "tmp"}, "is not a regular file"),
    ("k8s_cp", {"content": "x", "remote_path": "/x", "label_selectors": [""]}, "label_selectors is empty"),
    ("k8s_run", {"image": ""}, "image is empty"),
    ("k8s_run", {"image": IMAGE, "argv": []}, "argv is empty"),
    ("k8s_run", {"image": IMAGE, "target_pod": ""}, "target_pod is empty"),
    ("k8s_run", {"image": IMAGE, "target_pod": None}, "target_pod is empty"),
    ("k8s_run", {"image": IMAGE, "timeout": 0}, "timeout must be a positive"),
    ("k8s_run", {"image": IMAGE, "env": {"A": None}}, "env: the value of A"),
    ("k8s_run", {"image": IMAGE, "env": {"A": 1.10}}, "env: the value of A must be in quotes"),
    ("k8s_run", {"definition": ""}, "definition is empty"),
    ("k8s_run", {"definition": config_map("c")}, "definition must be a batch/v1 Job"),
    ("k8s_run", {"definition": [JOB, JOB]}, "definition must hold exactly one Job"),
    ("k8s_run", {"definition": {"spec": {}}}, "definition has no spec.template.spec.containers"),
    ("k8s_run", {"definition": {**JOB, "spec": {**JOB["spec"], "suspend": True}}}, "definition has spec.suspend"),
    ("k8s_run", {"definition": JOB, "name": "other"}, "name is other, but definition has the name once"),
    ("k8s_run", {"definition": JOB, "container": "other"}, "container is other, but the Job has only app"),
    ("k8s_uri", {"name": ""}, "name is empty"),
    ("k8s_uri", {"name": "web", "port": 70000}, "port must be a number from 1"),
    ("k8s_uri", {"name": "web", "port": ""}, "port must be a number from 1"),
    ("k8s_uri", {"name": "web", "path": "http://web/"}, "path must be a path"),
    ("k8s_uri", {"name": "web", "method": "GET /"}, "method must be one word"),
    ("k8s_uri", {"name": "web", "headers": {"A": "b\r\nC: d"}}, "headers: the value for the A header"),
    ("k8s_uri", {"name": "web", "headers": {"A": 1.10}}, "headers: the value of A must be in quotes"),
    ("k8s_uri", {"name": "web", "headers": {"A: b": "c"}}, "headers: 'A: b' is not a valid name"),
    ("k8s_uri", {"name": "web", "body": {"a": 1}}, "set body_format"),
    ("k8s_uri", {"name": "web", "body": [1], "body_format": "form-urlencoded"}, "body must be text"),
    ("k8s_uri", {"name": "web", "status_code": []}, "status_code is empty"),
    ("k8s_uri", {"name": "web", "timeout": 0}, "timeout must be a positive"),
    ("k8s_uri", {"name": "web", "ca_path": "playbook.yml"}, "ca_path needs scheme: https"),
    ("k8s_uri", {"name": "web", "ca_path": "playbook.yml", "scheme": "https"}, "ca_path cannot be loaded"),
]


class TestBadInput:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        common = {"namespace": stage.ns, "kubeconfig": stage.proxy.kubeconfig}
        return stage.play(*(task(module, **common, **arguments) | FAILS for module, arguments, _ in CASES))

    @pytest.mark.parametrize("number", range(len(CASES)), ids=[f"{module}: {cause}" for module, _, cause in CASES])
    def test_the_option_is_named(self, results, number):
        assert CASES[number][2] in results[number]["msg"]

    def test_no_request_is_sent(self, results, stage):
        assert stage.proxy.log == []
