import json
import re
import subprocess
import sys

import pytest

from tests.support.objects import config_map, secret
from tests.support.playbook import CHECK, DIFF, FAILS, task

VOLATILE = re.compile(r'"(uid|resourceVersion|creationTimestamp|time)": "[^"]*"')
# ansible-core 2.22 leaves this internal mark on the result of any module that ran as a process, ping too.
CORES_MARK = re.compile(r', "ansible_parsed": true|"ansible_parsed": true, ')


def test_both_paths_give_equal_results(play, kube, ns):
    mistyped = {**config_map("d"), "dat": {"braces": "{{ '{{ 1 + 1 }}' }}"}}
    tasks = [
        task("k8s", definition=config_map("c", {"a": "{{ '{{ 1 + 1 }}' }}"}), namespace=ns),
        task("k8s", definition=config_map("c", {"a": "2"}), namespace=ns, hidden_fields=["metadata.managedFields"])
        | CHECK
        | DIFF,
        task("k8s", definition=[secret("s", a="b"), mistyped], namespace=ns, apply=True) | DIFF,
        task("k8s", definition=config_map("bad", {"a": 1}), namespace=ns) | FAILS,
        task("k8s", kind="cm", name="c", namespace=ns, state="wrong") | FAILS,
        task("k8s", kind="cm", name="c", namespace=ns, api="v1", api_version="v1"),
        task("k8s_info", kind="cm", name="{{ item }}", namespace=ns, password="ConfigMap") | {"loop": ["c", "none"]},
        task("ansible.builtin.debug", msg="{{ r0.result.data.a }}"),
        task("k8s_service", name="none", namespace=ns, state="absent", merge_type=["json"]),
        task("k8s", definition=[config_map("c"), config_map("d"), secret("s")], namespace=ns, state="absent"),
    ]

    def results(fast):
        registered = play(*tasks, env={"KUBERNETES_CORE_FAST_PATH": fast}, args=["-vvv"])
        assert play.output.count("kubernetes_core_fast_path is off") == (0 if fast else 10)
        assert registered[7]["msg"] == "{{ 1 + 1 }}"
        return json.loads(VOLATILE.sub(r'"\1": ""', CORES_MARK.sub("", json.dumps(registered))))

    for in_worker, ordinary in zip(results(True), results(False)):
        assert in_worker == ordinary


def test_reasons_for_the_ordinary_path(play, ns, tmp_path):
    other_python = tmp_path / "python"
    other_python.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    other_python.chmod(0o755)
    keywords = {
        "kubernetes_core_fast_path is off": {"vars": {"kubernetes_core_fast_path": False}},
        f"the interpreter is {other_python}": {"vars": {"ansible_python_interpreter": str(other_python)}},
        "the task's environment sets PYTHONPATH": {"environment": {"PYTHONPATH": "/nonexistent"}},
        "async is set": {"async": 60, "poll": 1},
    }
    results = play(*(task("k8s_info", kind="Namespace", name=ns) | more for more in keywords.values()), args=["-vvv"])
    assert all(result["resources"] for result in results)
    assert re.findall("ordinary path, because (.*)", play.output)[:4] == list(keywords)


def test_tasks_that_stay_in_the_worker(play, ns, cluster):
    info = task("k8s_info", kind="Namespace", name=ns)
    with_variable = info | {"environment": {"K8S_AUTH_KUBECONFIG": str(cluster.kubeconfig)}}
    playbook = play.write(
        {"hosts": "remote", "tasks": [with_variable | {"delegate_to": "localhost"}]},
        {"hosts": "discovered", "connection": "local", "tasks": [with_variable]},
        {"tasks": [with_variable | {"vars": {"ansible_python_interpreter": "{{ ansible_playbook_python }}"}}]},
    )
    done = play.run(playbook, "-vvv", "-i", "remote,discovered,", env={"KUBECONFIG": "/nonexistent"})
    assert done.returncode == 0 and "ordinary path" not in play.output and "EXEC" not in play.output


def test_items_of_a_loop_share_no_settings(play, ns):
    info = task("k8s_info", kind="Namespace", name=ns) | {"environment": "{{ item }}", "failed_when": False}
    items = play.one(info | {"loop": [{"K8S_AUTH_IMPERSONATE_USER": "nobody"}, {}]})["results"]
    assert "403 Forbidden" in items[0]["msg"] and items[1]["resources"]


def test_inline_vault_values_and_dates(play, kube, ns, environment, tmp_path):
    (tmp_path / "password").write_text("vault")
    vault = ["--vault-password-file", tmp_path / "password"]
    encrypted = subprocess.check_output(
        ["ansible-vault", "encrypt_string", *vault, "hush"], env=environment, text=True, stdin=subprocess.DEVNULL
    )
    playbook = tmp_path / "by-hand.yml"
    playbook.write_text(
        f"- hosts: localhost\n  gather_facts: false\n  tasks:\n  - kubernetes.core.k8s:\n      kind: ConfigMap\n"
        f"      name: c\n      namespace: {ns}\n      definition:\n       data:\n        day: 2024-01-02\n"
        f"        9000: port\n        a: {encrypted}\n"
    )
    assert play.run(playbook, *vault, "-vvv").returncode == 0 and "ordinary path" not in play.output
    assert kube.get("configmap", "c")["data"] == {"day": "2024-01-02", "9000": "port", "a": "hush"}


@pytest.mark.parametrize("concurrency", [1, 4])
def test_task_timeout_ends_a_wait(play, ns, concurrency):
    never = {"wait": True, "wait_fields": [{"path": "never"}], "wait_timeout": 600, "concurrency": concurrency}
    waiting = task("k8s", definition=[config_map("a"), config_map("b")], namespace=ns, **never)
    stopped, after = play(waiting | {"timeout": 2} | FAILS, task("k8s_info", kind="cm", name="a", namespace=ns))
    assert re.search("[Tt]imed out|expected time frame", stopped["msg"]) and after["resources"]


def test_unchanged_task_costs_three_requests(play, kube, proxy, ns):
    kube.create(config_map("c"))
    assert not play.one(task("k8s", definition=config_map("c"), namespace=ns, kubeconfig=proxy.kubeconfig))["changed"]
    assert [method for method, *_ in proxy.log] == ["GET", "GET", "PATCH"]
