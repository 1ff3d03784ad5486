"""How helm is told to reach the cluster."""

import base64
from pathlib import Path

import pytest
import yaml

from tests.integration.modules.helm.helpers import mainly_helm_4
from tests.support.faultproxy import Rule
from tests.support.playbook import FAILS, task


@pytest.fixture
def kubeconfig(cluster):
    return yaml.safe_load(cluster.kubeconfig.read_text())


@pytest.fixture
def with_files(kubeconfig, tmp_path):
    """The path of a kubeconfig whose certificates lie beside it."""
    config, directory = yaml.safe_load(yaml.safe_dump(kubeconfig)), tmp_path / "kc"
    directory.mkdir()
    for fields in (config["clusters"][0]["cluster"], config["users"][0]["user"]):
        for name in [name.removesuffix("-data") for name in fields if name.endswith("-data")]:
            (directory / name).write_bytes(base64.b64decode(fields.pop(f"{name}-data")))
            fields[name] = name
    (directory / "config").write_text(yaml.safe_dump(config))
    return "kc/config"


@pytest.fixture
def nowhere(proxy):
    """An environment whose default kubeconfig leads to a server that refuses everything."""
    proxy.rules.append(Rule(403))
    return {"KUBECONFIG": proxy.kubeconfig}


@pytest.fixture(autouse=True)
def installed(helm, demo, ns):
    helm("install", "a", demo, "--namespace", ns)


def test_every_kubeconfig_that_helm_accepts(play, info, kubeconfig, with_files, nowhere, tmp_path):
    (tmp_path / "one.yml").write_text(yaml.safe_dump({**kubeconfig, "users": []}))
    (tmp_path / "two.yml").write_text(yaml.safe_dump({"users": kubeconfig["users"]}))
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / encoding).write_text(yaml.safe_dump(kubeconfig).replace("\n", "\r\n"), encoding)
    forms = [with_files, "one.yml:two.yml", kubeconfig, "utf-8-sig", "utf-16"]
    *found, missing = play(
        *(info(kubeconfig=form) for form in forms),
        info() | {"environment": {"K8S_AUTH_KUBECONFIG": "/nonexistent/config"}} | FAILS,
        env=nowhere,
    )
    assert [result["status"]["name"] for result in found] == ["a"] * len(forms)
    assert "No such file or directory: /nonexistent/config" in missing["msg"]


@mainly_helm_4
def test_a_token_and_tls_options_without_a_kubeconfig(play, info, kube, kubeconfig, with_files, tmp_path):
    kube("create", "serviceaccount", "reader")
    kube("create", "role", "reader", "--verb=get,list", "--resource=secrets")
    kube("create", "rolebinding", "reader", "--role=reader", f"--serviceaccount={kube.namespace}:reader")
    token = kube("create", "token", "reader").strip()
    defaults = {
        "group/kubernetes.core.helm": {"host": kubeconfig["clusters"][0]["cluster"]["server"], "api_key": token}
    }
    (tmp_path / "empty").write_text("")
    trusted, unchecked, untrusted, elsewhere, _ = play(
        info(ca_cert="kc/certificate-authority"),
        info(validate_certs=False),
        info() | FAILS,
        info(validate_certs=False, namespace="kube-system") | FAILS,
        task("helm_plugin_info"),
        module_defaults=defaults,
        env={"KUBECONFIG": tmp_path / "empty"},
    )
    assert trusted["status"]["name"] == unchecked["status"]["name"] == "a"
    assert "error: kubernetes cluster unreachable" in untrusted["msg"].lower()
    assert f"system:serviceaccount:{kube.namespace}:reader" in elsewhere["stderr"]


@pytest.mark.parametrize("major", ["3.9"])
def test_an_old_helm_gets_tls_options_through_a_kubeconfig(run, info, spy, kubeconfig, with_files, nowhere, tmp_path):
    without_ca_variable = spy(version="3.4.0", first="unset HELM_KUBECAFILE")
    server = kubeconfig["clusters"][0]["cluster"]["server"]
    (tmp_path / "kc/certificate-authority").rename(tmp_path / "ca.crt")
    ran = run(
        {"env": nowhere},
        trusted=info(binary_path=without_ca_variable.path, kubeconfig=with_files, ca_cert="ca.crt"),
        unchecked=info(kubeconfig=with_files, validate_certs=False),
        anonymous=info(host=server, api_key="wrong", validate_certs=False) | FAILS,
    )
    assert ran.trusted["status"]["name"] == "a"
    assert ran.unchecked["status"]["name"] == "a"
    assert "provide credentials" in ran.anonymous["stderr"]


@pytest.mark.both_paths(always=True)
def test_private_files_go_when_the_task_times_out(play, cluster, tmp_path):
    stuck, seen = tmp_path / "stuck-helm", tmp_path / "seen"
    stuck.write_text(f'#!/bin/sh\ncp "$KUBECONFIG" {seen} && echo "$KUBECONFIG" >{seen}.path && exec sleep 30\n')
    stuck.chmod(0o755)
    config = yaml.safe_load(cluster.kubeconfig.read_text())
    play(task("helm_plugin_info", binary_path=stuck, kubeconfig=config) | {"timeout": 10} | FAILS)
    assert yaml.safe_load(seen.read_text()) == config
    assert not Path(seen.with_suffix(".path").read_text().strip()).exists()
