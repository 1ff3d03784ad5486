"""How helm is told to reach the cluster."""

import base64
from pathlib import Path

import pytest
import yaml

from tests.integration.helm.helpers import mainly_helm_4, through_ansible, write_script
from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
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


@through_ansible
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


@through_ansible
@pytest.mark.parametrize("major", ["4"])
def test_after_a_timeout_the_private_kubeconfig_goes_when_helm_ends(play, kubeconfig, tmp_path):
    seen, go_on = tmp_path / "seen", tmp_path / "go-on"
    script = f'echo "$KUBECONFIG" > {seen}; for _ in $(seq 600); do [ -e {go_on} ] && break; sleep 0.1; done'
    slow_helm = write_script(tmp_path / "slow-helm", script)
    play(
        task("helm_info", name="a", namespace="a", binary_path=slow_helm, kubeconfig=kubeconfig)
        | {"timeout": 10}
        | FAILS
    )
    private = Path(seen.read_text().strip())
    assert yaml.safe_load(private.read_text())["users"][0]["user"] == kubeconfig["users"][0]["user"]
    go_on.touch()
    eventually(lambda: not private.exists())
