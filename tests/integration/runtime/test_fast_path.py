"""Which tasks run inside the worker, and what they may not share there."""

import getpass
import re
import subprocess
import sys

from tests.support.objects import config_map
from tests.support.playbook import task


def test_reasons_for_the_ordinary_path(play, ns, tmp_path):
    other_python = tmp_path / "python"
    other_python.write_text(f'#!/bin/sh\nexec {sys.executable} "$@"\n')
    other_python.chmod(0o755)
    keywords = {
        "kubernetes_core_fast_path is off": {"vars": {"kubernetes_core_fast_path": False}},
        f"the interpreter is {other_python}": {"vars": {"ansible_python_interpreter": str(other_python)}},
        "the task's environment sets PYTHONPATH": {"environment": {"PYTHONPATH": "/nonexistent"}},
        "async is set": {"async": 60, "poll": 1},
        "timeout is set": {"timeout": 60},
    }
    results = play(*(task("k8s_info", kind="Namespace", name=ns) | more for more in keywords.values()), args=["-vvv"])
    assert all(result["resources"] for result in results)
    assert re.findall("ordinary path, because (.*)", play.output)[: len(keywords)] == list(keywords)


def test_tasks_that_stay_in_the_worker(play, ns, cluster):
    info = task("k8s_info", kind="Namespace", name=ns)
    with_variable = info | {"environment": {"K8S_AUTH_KUBECONFIG": str(cluster.kubeconfig)}}
    playbook = play.write(
        {"hosts": "remote", "tasks": [with_variable | {"delegate_to": "localhost"}]},
        {"hosts": "discovered", "connection": "local", "tasks": [with_variable]},
        {"tasks": [with_variable | {"vars": {"ansible_python_interpreter": "{{ ansible_playbook_python }}"}}]},
    )
    done = play.run(playbook, "-vvv", "-i", "remote,discovered,", env={"KUBECONFIG": "/nonexistent"})
    assert done.returncode == 0, play.output
    assert "EXEC" not in play.output


def test_items_of_a_loop_share_no_settings(play, ns):
    info = task("k8s_info", kind="Namespace", name=ns) | {"environment": "{{ item }}", "failed_when": False}
    as_nobody, as_admin = play.one(info | {"loop": [{"K8S_AUTH_IMPERSONATE_USER": "nobody"}, {}]})["results"]
    assert "403 Forbidden" in as_nobody["msg"]
    assert as_admin["resources"]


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
    assert play.run(playbook, *vault, "-vvv").returncode == 0, play.output
    assert "ordinary path" not in play.output
    assert kube.get("configmap", "c")["data"] == {"day": "2024-01-02", "9000": "port", "a": "hush"}


def test_an_unchanged_task_costs_two_requests_after_the_first_discovery(play, kube, proxy, ns):
    kube.create(config_map("c"))
    unchanged = task("k8s", definition=config_map("c"), namespace=ns, kubeconfig=proxy.kubeconfig)
    play(unchanged, unchanged, unchanged | {"timeout": 60})
    assert sorted(method for method, *_ in proxy.log) == ["GET"] * 4 + ["PATCH"] * 3


def test_become_for_the_same_user_and_variables_of_child_programs(play, ns):
    info = task("k8s_info", kind="Namespace", name=ns)
    same_user = {"become": True, "become_user": getpass.getuser()}
    play(info | same_user, info | {"environment": {"PATH": "/opt/bin", "VAULT_ADDR": "x"}}, args=["-vvv"])
    assert "ordinary path" not in play.output
