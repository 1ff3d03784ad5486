"""Real processes that overlap or are killed. test_model.py tries far more interleavings."""

import os
import random
import signal

from tests.integration.sets.helpers import (
    config_maps,
    pruning,
    states,
    uninstalling,
)
from tests.support.faultproxy import Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, secret
from tests.support.seeds import seeds


def test_an_overtaken_run_fails_and_prunes_nothing(play, kube, ns):
    slow = pruning(ns, config_map("gate"), wait=True, wait_fields=[{"path": "data.go"}])
    with play.start(play.write({"tasks": [slow]})) as first:
        eventually(lambda: kube.get("configmap", "gate"))
        play(pruning(ns, config_map("fix"), config_map("gate", {"go": "1"})))
        output = first.communicate()[0]
    assert first.returncode
    assert "has overtaken this one" in " ".join(output.split())
    assert config_maps(kube) == {"gate", "fix"}


def test_one_task_on_ten_hosts_is_one_run(ten_forks, kube, ns):
    members = [config_map(f"c{number}") for number in range(8)]
    assert ten_forks(pruning(ns, *members[:5], apply=True))
    assert ten_forks(pruning(ns, *members[3:], concurrency=2))
    assert config_maps(kube) == {f"c{number}" for number in range(3, 8)}
    assert ten_forks(uninstalling(ns))
    assert not config_maps(kube)
    assert not kube.get("secret", "set")


@seeds(5)
def test_killed_run_ends_as_an_undisturbed_one(play, kube, proxy, ns, seed):
    def applying(documents, **options):
        return pruning(ns, *documents, apply=True, **options)

    def state():
        items = {item["metadata"]["name"]: item for item in kube.get("configmaps,secrets")["items"]}
        listed = {name for name, state in states(items.pop("set")).items() if state != "departed"}
        return listed, {name: (item.get("data"), item["metadata"].get("labels")) for name, item in items.items()}

    old = [config_map(f"c{number}", {"v": "old", "gone": "1"}) for number in range(100)]
    new = [config_map(f"c{number}", {"v": "new"}) for number in range(50, 200)]
    new += [secret(f"s{number}", a="b") for number in range(50)]
    play(applying(old), applying(new, kubeconfig=proxy.kubeconfig))
    undisturbed, requests = state(), len(proxy.log)
    play(applying(old))
    proxy.rules.append(Rule("reset_after", skip=random.Random(seed).randrange(requests - 5), times=1))
    proxy.rules.append(Rule("hang", skip=proxy.rules[0].skip))
    with play.start(
        play.write({"tasks": [applying(new, kubeconfig=proxy.kubeconfig)]}), start_new_session=True
    ) as running:
        eventually(lambda: proxy.rules[0].times == 0)
        workers = open(f"/proc/{running.pid}/task/{running.pid}/children").read().split()  # noqa: SIM115
        for pid in (running.pid, *map(int, workers)):
            os.kill(pid, signal.SIGKILL)
    play(applying(new))
    assert state() == undisturbed
