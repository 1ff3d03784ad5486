"""What differs most between versions of ansible-core and of the kubernetes package. tox runs this for each."""

import pytest

from tests.support.objects import config_map, pod
from tests.support.playbook import task


@pytest.mark.pods
@pytest.mark.both_paths(always=True)
def test_apply_exec_copy_and_token(play, kube, ns, tmp_path):
    kube("create", "serviceaccount", "bot")
    (tmp_path / "pod.j2").write_text("{{ the_pod | to_nice_yaml }}\nomitted: {{ omit }}\n")
    clusters = kube("config", "view", "--raw", "--output=jsonpath={.clusters}")
    (tmp_path / "token.kubeconfig").write_text(
        f"clusters: {clusters}\nusers: [{{name: u, user: {{token: wrong}}}}]\n"
        "contexts: [{name: c, context: {cluster: test, user: u}}]\ncurrent-context: c\n"
    )
    token = kube("create", "token", "bot").strip()
    target = {"namespace": ns, "pod": "p"}
    apply = task("k8s", definition=config_map("c"), namespace=ns, apply=True, server_side_apply={"field_manager": "m"})
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}
    applied, again, _, _, ran, _, identity, looked_up = play(
        apply,
        apply,
        task("k8s", template="pod.j2", namespace=ns, wait=True),
        task("k8s_cp", **target, content="héllo", remote_path="/tmp/f"),
        task("k8s_exec", **target, command="cat /tmp/f"),
        task("k8s_cp", **target, state="from_pod", remote_path="/tmp/f", local_path=tmp_path / "back"),
        task("k8s", definition=review, kubeconfig="token.kubeconfig", api_key=token),
        task("ansible.builtin.debug", msg="{{ lookup('kubernetes.core.k8s', kind='ns', resource_name=ns).kind }}"),
        vars={"the_pod": pod("p"), "ns": ns},
        args=["-vvv"],
    )
    assert applied["changed"] and not again["changed"] and looked_up["msg"] == "Namespace"
    assert ran["stdout_lines"] == ["héllo"] and (tmp_path / "back").read_text("utf-8") == "héllo"
    assert identity["result"]["status"]["userInfo"]["username"] == f"system:serviceaccount:{ns}:bot"
    assert token not in play.output and "__omit_place_holder__" not in play.output
