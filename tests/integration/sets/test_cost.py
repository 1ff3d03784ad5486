"""What a set costs in requests, time and memory."""

import json
import sys

import pytest

from tests.integration.sets.helpers import pruning
from tests.support.objects import config_map, secret, service
from tests.support.playbook import task


def test_unchanged_members_are_read_with_one_list(play, proxy, ns):
    members = [config_map(f"c{number}") for number in range(20)]
    play(
        pruning(ns, *members, apply=True),
        pruning(ns, *members, apply=True, kubeconfig=proxy.kubeconfig),
    )
    requests = [
        (method, path.rpartition("/")[2].partition("?")[0]) for method, path, _ in proxy.log if "/namespaces/" in path
    ]
    assert sorted(requests) == [("GET", "c0"), ("GET", "configmaps"), ("GET", "set"), ("GET", "set")]


@pytest.mark.parametrize("how", [{}, {"apply": True, "server_side_apply": {"field_manager": "me"}}])
def test_an_unchanged_set_writes_nothing(play, proxy, ns, how):
    members = [config_map("c"), secret("s", a="b"), service("web")]
    _, again = play(pruning(ns, *members, **how), pruning(ns, *members, **how, kubeconfig=proxy.kubeconfig))
    assert not again["changed"]
    assert [path for method, path, _ in proxy.log if method != "GET" and "dryRun" not in path] == []


@pytest.mark.slow
def test_time_and_memory_are_linear_with_prune(play, ns, tmp_path):
    def cost(count):
        """Return the seconds and megabytes of a run that keeps nine members in ten, and prunes the others."""
        step = task("k8s", src="many.yml", namespace=ns, apply=True, prune={"name": f"set-{count}", "namespace": ns})
        checked = step | {"register": "r", "failed_when": f"r.pruned | length != {count // 10}"}
        for members, run in ((count + count // 10, step), (count, checked)):
            documents = (json.dumps(config_map(f"c{count}-{number}")) for number in range(members))
            (tmp_path / "many.yml").write_text("\n---\n".join(documents))
            seconds, _, megabytes = play.measure(run)
        print(f"{count} members: {seconds:.1f} s, {megabytes:.0f} MB", file=sys.stderr)
        return seconds, megabytes

    small, large = cost(500), cost(5000)
    assert [round(many / few) <= 10 for few, many in zip(small, large)] == [True, True]
