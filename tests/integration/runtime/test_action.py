"""What the action does before a module runs: files, vaults, templates and module_defaults."""

import http.server
import json
import subprocess
import threading

import pytest
import yaml

from devel.workspace import CHECKOUT
from tests.support.objects import config_map
from tests.support.playbook import FAILS, task

HEAD = "kind: ConfigMap\nmetadata: {name: %s}\ndata:\n"


@pytest.fixture
def templates(tmp_path):
    (tmp_path / "templates/deep").mkdir(parents=True)
    return tmp_path / "templates"


@pytest.mark.both_paths
def test_templates(play, kube, ns, templates):
    (templates / "plain.j2").write_text(
        "\ufeff" + HEAD % "plain" + "  a: '{{ word }} \\n é'\n  b: {{ omit }}\n---\n", "utf-8"
    )
    (templates / "square.j2").write_text(
        HEAD % "square" + "  [% if true %]\n  a: '[[ word ]] {{ kept }}'\n  [% endif %]\n"
    )
    (templates / "deep/outer.j2").write_text(HEAD % "outer" + "{% include 'inner.j2' %}")
    (templates / "deep/inner.j2").write_text("  a: {{ word }}\n")
    square = {
        "variable_start_string": "[[",
        "variable_end_string": "]]",
        "block_start_string": "[%",
        "block_end_string": "%]",
    }
    entries = [
        "plain.j2",
        {"path": "square.j2", "lstrip_blocks": True, "newline_sequence": "\\r\\n", **square},
        "deep/outer.j2",
    ]
    result = play.one(task("k8s", template=entries, namespace=ns), vars={"word": "hi"})
    plain, squared, outer = (entry["result"]["data"] for entry in result["result"]["results"])
    assert plain["a"] == "hi \\n é"
    assert not plain.get("b")
    assert (squared, outer) == ({"a": "hi {{ kept }}"}, {"a": "hi"})
    assert "DEPRECATION" not in play.output


def test_template_errors(play, ns, templates):
    (templates / "empty.j2").write_text("{% if false %}x{% endif %}\n")
    (templates / "undefined.j2").write_text("{{ nope }}")
    (templates / "wide.j2").write_text(HEAD % "c", "utf-16")
    cases = [
        ("'template' is only a supported parameter for the 'k8s' module.", task("k8s_info", template="empty.j2")),
        ("Please specify path for template.", task("k8s", template={"trim_blocks": True})),
        ("Please specify path for template.", task("k8s", template=[""])),
        ("a string or dict for template expected", task("k8s", template=[1])),
        ("newline_sequence needs to be one of", task("k8s", template={"path": "empty.j2", "newline_sequence": "x"})),
        ("parameters are mutually exclusive", task("k8s", template="empty.j2", inline=config_map("c"))),
        ("'nope' is undefined", task("k8s", template="undefined.j2")),
        ("wide.j2 must be saved in the UTF-8 encoding", task("k8s", template="wide.j2")),
        ("a string or dict expected, but got", task("k8s_info", kind="Pod", kubeconfig=["a"])),
    ]
    empty, *results = play(task("k8s", template="empty.j2", namespace=ns), *(step | FAILS for _, step in cases))
    assert (empty["changed"], empty.get("result")) == (False, None)
    for (text, _), result in zip(cases, results):
        assert text in result["msg"]


@pytest.mark.both_paths
def test_vaulted_files(play, kube, ns, cluster, environment, tmp_path):
    (tmp_path / "files/app").mkdir(parents=True)
    contents = {
        "files/kubeconfig": cluster.kubeconfig.read_text(),
        "files/one.yml": json.dumps(config_map("one")),
        "files/app/two.json": json.dumps(config_map("two")),
        "three.j2": json.dumps(config_map("three"), indent=1),
    }
    for name, content in {
        **contents,
        "password": "vault",
        "files/app/four.yml": json.dumps(config_map("four")),
    }.items():
        (tmp_path / name).write_text(content)
    vault = ["--vault-password-file", tmp_path / "password"]
    subprocess.run(
        ["ansible-vault", "encrypt", *vault, *contents],
        cwd=tmp_path,
        env=environment,
        check=True,
        stdin=subprocess.DEVNULL,
    )
    common = {"namespace": ns, "kubeconfig": "kubeconfig"}
    # A key in base64 begins with LS0t. The name of its setting alone is also in the kept bytecode.
    *_, left = play(
        task("k8s", src="one.yml", **common),
        task("k8s", src="app", **common),
        task("k8s", template="three.j2", **common),
        task(
            "ansible.builtin.command",
            argv=["grep", "-rlE", "client-key-data\\W+LS0t|PRIVATE KEY", tmp_path / "home", tmp_path / "tmp"],
        )
        | {"failed_when": False},
        args=vault,
        env={"KUBECONFIG": "/nonexistent"},
    )
    assert {"one", "two", "three", "four"} <= set(kube.names("configmaps"))
    assert left["stdout"] == ""


def test_recursive_as_false_text_opens_no_subdirectory(play, ns, tmp_path):
    (tmp_path / "files/app/other").mkdir(parents=True)
    (tmp_path / "files/app/one.yml").write_text(json.dumps(config_map("one")))
    (tmp_path / "files/app/other/locked.yml").write_text("$ANSIBLE_VAULT;1.1;AES256\n00\n")
    result = play.one(task("k8s", src="app", recursive="false", namespace=ns))
    assert result["result"]["metadata"]["name"] == "one"


def test_src_may_be_a_url(play, kube, ns):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = (HEAD % self.path.strip("/") + "  a: b\n").encode()
            self.send_response(404 if self.path == "/none" else 200)
            self.send_header("Content-Length", str(len(body) + (self.path == "/cut")))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        whole, missing, cut = play(
            *(
                task("k8s", src=f"{base}/{name}", namespace=ns) | more
                for name, more in (("c", {}), ("none", FAILS), ("cut", FAILS))
            )
        )
        server.shutdown()
    assert whole["result"]["data"] == {"a": "b"}
    assert "HTTP Error 404" in missing["msg"]
    assert "broke off" in cut["msg"]
    assert not kube.get("configmap", "cut")


def test_every_k8s_module_takes_the_groups_defaults(play, proxy):
    """A module outside the group would act on whatever cluster the environment names."""
    pod, named = {"pod": "none"}, {"kind": "Deployment", "name": "none"}
    least = {
        "k8s": {**named, "state": "absent"},
        "k8s_certificate": {"name": "none", "state": "denied"},
        "k8s_cluster_info": {},
        "k8s_config": {"name": "none"},
        "k8s_cp": {**pod, "content": "", "remote_path": "/x"},
        "k8s_drain": {"name": "none"},
        "k8s_exec": {**pod, "command": "true"},
        "k8s_info": named,
        "k8s_json_patch": {**named, "patch": []},
        "k8s_log": {"name": "none"},
        "k8s_metadata": {**named, "labels": {"a": "b"}},
        "k8s_rollback": named,
        "k8s_port_forward": {"name": "none", "timeout": 0.1},
        "k8s_rollout": {"name": "none", "state": "paused"},
        "k8s_rollout_info": {"name": "none"},
        "k8s_run": {"image": "none"},
        "k8s_scale": {**named, "replicas": 1},
        "k8s_service": {"name": "none", "state": "absent"},
        "k8s_taint": {"name": "none", "taints": []},
        "k8s_uri": {"name": "none"},
    }
    assert set(least) == {path.stem for path in (CHECKOUT / "plugins/modules").glob("k8s*.py")}
    assert set(least) == set(yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["action_groups"]["k8s"])
    defaults = {
        "kubeconfig": proxy.kubeconfig,
        "request_timeout": 1,
        "retry_timeout": 1,
        "use_context_namespace": True,
        "context": "unknown",
    }
    results = play(
        *(task(name, **options) | FAILS for name, options in least.items()),
        module_defaults={"group/kubernetes.core.k8s": defaults},
    )
    assert {result["msg"] for result in results} == {
        "Could not create API client: Invalid kube-config file. Expected object with name unknown in contexts list"
    }


def test_short_names_and_tombstones(play, ns):
    short = play.one({"k8s_info": {"kind": "Namespace", "name": ns}}, collections=["kubernetes.core"], args=["-vvv"])
    assert short["resources"]
    assert "ordinary path" not in play.output
    assert play.run(play.write({"tasks": [task("k8s_facts", kind="Pod")]})).returncode
    assert "Use kubernetes.core.k8s_info instead" in " ".join(play.output.split())
