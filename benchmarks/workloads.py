"""The workloads. Each checks its outcome, in the playbook or afterwards, so that a failure cannot look fast."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from devel import programs, ssh

from .bench import Bench, Row
from .bundle import write_bundle
from .latency import delayed

Object = dict[str, Any]


def task(module: str, wrong: str = "", **arguments: object) -> Object:
    """`wrong` is a test of `result` that fails the task."""
    checked = {"register": "result", "failed_when": f"result.failed or {wrong}"} if wrong else {}
    return {f"kubernetes.core.{module}": arguments, **checked}


def config_maps(namespace: str, count: int, size: int = 10) -> list[Object]:
    names = ({"name": f"c{number}", "namespace": namespace} for number in range(count))
    return [{"apiVersion": "v1", "kind": "ConfigMap", "metadata": name, "data": {"a": "x" * size}} for name in names]


def pod(name: str) -> Object:
    spec = {"containers": [{"name": "app", "image": "localhost/busybox:1"}], "terminationGracePeriodSeconds": 0}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "default"}, "spec": spec}


def stored(bench: Bench, namespace: str, count: int, size: int = 10) -> list[Object]:
    """Store ConfigMaps in a namespace of their own, and warm the caches of both collections."""
    documents = config_maps(namespace, count, size)
    source = bench.directory / f"{namespace}.yml"
    source.write_text(yaml.dump_all(documents, Dumper=yaml.CSafeDumper))
    store = [task("k8s", kind="Namespace", name=namespace), task("k8s", src=str(source), apply=size < 100)]
    bench.measure(bench.ours(store))
    bench.measure(bench.on_reference(bench.ours(store[:1])))
    return documents


@contextlib.contextmanager
def far_away(bench: Bench) -> Iterator[str]:
    """Yield a kubeconfig through which each request takes 30 ms longer."""
    config = yaml.safe_load(bench.kubeconfig.read_text())
    cluster = config["clusters"][0]["cluster"]
    with delayed(urlsplit(cluster["server"]).port or 0, 0.03) as port:
        cluster["server"] = f"https://127.0.0.1:{port}"
        path = bench.directory / "far.kubeconfig"
        path.write_text(yaml.safe_dump(config))
        far = bench.ours([task("k8s_info", kind="Namespace", name="default")], KUBECONFIG=str(path))
        bench.measure(bench.on_reference(far))  # Its discovery cache is by address.
        yield str(path)


def fifty_tasks(bench: Bench) -> list[Object]:
    return [task("k8s", definition=document) for document in stored(bench, "tasks", 50)]


def tasks(bench: Bench) -> Iterator[Row]:
    steps, debug = fifty_tasks(bench), {"ansible.builtin.debug": {"msg": "x"}}
    ours = bench.ours(steps)
    fast, reference, peer = bench.race(ours, bench.on_reference(ours), bench.ours([debug] * 50))
    yield Row("50 `k8s` tasks, one unchanged ConfigMap each", fast, reference, peer, "50 `debug` tasks")
    ours = bench.ours(steps[:1])
    fast, reference, peer = bench.race(ours, bench.on_reference(ours), bench.ours([debug]))
    yield Row("One `k8s` task", fast, reference, peer, "one `debug` task")


def ordinary(bench: Bench) -> Iterator[Row]:
    ours = bench.ours(fifty_tasks(bench), KUBERNETES_CORE_FAST_PATH="false")
    slow, reference = bench.race(ours, bench.on_reference(ours))
    yield Row("The 50 tasks, fast path off", slow, reference)


def cloud(bench: Bench) -> Iterator[Row]:
    steps = fifty_tasks(bench)
    with far_away(bench) as kubeconfig:
        ours = bench.ours(steps, KUBECONFIG=behind_login(bench, kubeconfig))
        fast, reference = bench.race(ours, bench.on_reference(ours))
    yield Row("The 50 tasks, 30 ms away, behind a credential plugin of 0.5 s", fast, reference)


def behind_login(bench: Bench, kubeconfig: str) -> str:
    """Return a kubeconfig whose user logs in through a stand-in for `aws eks get-token`."""
    # The test cluster's audit log records the requests of the service account with this name.
    bench.kubectl("create", "serviceaccount", "counted")
    bench.kubectl("create", "clusterrolebinding", "cloud", "--clusterrole=edit", "--serviceaccount=default:counted")
    version = "client.authentication.k8s.io/v1beta1"
    status = {"token": bench.kubectl("create", "token", "counted", "--duration=2h").strip()}
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status})
    plugin = bench.directory / "aws"
    plugin.write_text(f"#!/bin/sh\nsleep 0.5\necho '{answer}'\n")
    plugin.chmod(0o700)
    config = yaml.safe_load(Path(kubeconfig).read_text())
    config["users"][0]["user"] = {"exec": {"apiVersion": version, "command": str(plugin)}}
    path = bench.directory / "cloud.kubeconfig"
    path.write_text(yaml.safe_dump(config))
    return str(path)


def remote(bench: Bench) -> Iterator[Row]:
    if reason := programs.from_debian({**programs.SSH_PACKAGES, "sudo": "sudo"}):
        raise SystemExit(reason)
    steps = [task("k8s", definition=one, kubeconfig=str(bench.kubeconfig)) for one in stored(bench, "tasks", 50)]
    pings: list[Object] = [{"ansible.builtin.ping": {}}] * 50
    with tempfile.TemporaryDirectory() as directory, ssh.server(Path(directory)) as host:
        options = ["--become", "--inventory=node,", f"--extra-vars={json.dumps(host)}"]
        for title, engine in (("", {}), (", under Mitogen", ssh.mitogen_environment())):
            # The host's user is root already, for whom Ansible would leave sudo out.
            variables = {**engine, "ANSIBLE_BECOME_ALLOW_SAME_USER": "true", "TMPDIR": directory}
            ours, peer = (bench.ours(each, *options, hosts="node", **variables) for each in (steps, pings))
            costs = bench.race(ours, bench.on_reference(ours), peer)
            yield Row(f"The 50 tasks over SSH with `become`{title}", costs[0], costs[1], costs[2], "50 `ping` tasks")


def documents(bench: Bench) -> Iterator[Row]:
    stored(bench, "documents", 500)
    applying = [task("k8s", "result.result.results | length != 500", src="documents.yml", apply=True)]
    ours = bench.ours(applying)
    # On objects of its own, which it would otherwise take over.
    text = (bench.directory / "documents.yml").read_text()
    (bench.directory / "peer.yml").write_text(text.replace("name: c", "name: peer"))
    kubectl = bench.shell("kubectl apply --server-side --filename peer.yml")
    bench.measure(kubectl)
    fast, reference, peer = bench.race(ours, bench.on_reference(ours), kubectl)
    yield Row("500 unchanged documents in one task, `apply`", fast, reference, peer, "`kubectl apply --server-side`")
    with far_away(bench) as kubeconfig:
        ours = bench.ours(applying, KUBECONFIG=kubeconfig)
        fast, reference = bench.race(ours, bench.on_reference(ours))
    yield Row("The 500 documents, 30 ms away", fast, reference)


def bundle(bench: Bench) -> Iterator[Row]:
    count = write_bundle(bench.directory / "bundle")
    apply = "kubectl apply --server-side --field-manager=bench"
    install = f"{apply} -f bundle/setup; kubectl wait --for=condition=Established crd --all; {apply} -f bundle"
    bench.measure(bench.shell(install))
    time.sleep(15)  # The server is still publishing the new schemas.
    server_side = {"field_manager": "bench"}
    ours = bench.ours([task("k8s", src="bundle", recursive=True, apply=True, server_side_apply=server_side)])
    kubectl = bench.shell(f"{apply} --recursive -f bundle")
    bench.measure(kubectl)
    # The server is the witness for both. Registering a result of this size would cost Ansible a tenth of the run.
    fast, peer = bench.race(ours, kubectl, check=lambda: bench.nothing_changed() and len(bench.patched()) == count)
    title = f"An unchanged bundle of {count} objects and 5 MB, server-side"
    yield Row(title, fast, None, peer, "`kubectl apply --server-side`")
    bench.measure(bench.shell("kubectl delete -f bundle; kubectl delete -f bundle/setup"))


def waits(bench: Bench) -> Iterator[Row]:
    pods = [pod(f"awaited-{number}") for number in range(3)]
    unready = "not result.result.status.containerStatuses[0].ready"
    ours = bench.ours([task("k8s", unready, definition=definition, wait=True) for definition in pods])
    script = "".join(
        f"echo '{json.dumps(definition)}' | kubectl create -f -\n"
        f"kubectl wait --for=condition=Ready pod/{definition['metadata']['name']}\n"
        for definition in pods
    )

    def reset() -> None:
        bench.kubectl("delete", "pods", "--all")
        time.sleep(2)  # The kubelet is still tearing them down.

    def all_running() -> bool:
        return bench.kubectl("get", "pods", "--no-headers").count("Running") == len(pods)

    fast, reference, peer = bench.race(
        ours, bench.on_reference(ours), bench.shell(script), reset=reset, check=all_running
    )
    yield Row("3 pods created and awaited in turn", fast, reference, peer, "`kubectl wait`")


def hosts(bench: Bench) -> Iterator[Row]:
    config = yaml.safe_load(bench.kubeconfig.read_text())
    names = [f"h{number}" for number in range(20)]
    config["contexts"] += [{**config["contexts"][0], "name": name} for name in names]
    (bench.directory / "many.kubeconfig").write_text(yaml.safe_dump(config))
    common = {"kubeconfig": "many.kubeconfig", "context": "{{ inventory_hostname }}"}
    steps = [task("k8s", definition=document, **common) for document in stored(bench, "hosts", 5)]
    options = ["--forks=5", "--connection=local", f"--extra-vars=ansible_python_interpreter={sys.executable}"]
    ours = bench.ours(steps, *options, "--inventory", ",".join(names), hosts="all")
    fast, reference = bench.race(ours, bench.on_reference(ours))
    yield Row("20 hosts, each with its own context, 5 tasks, 5 forks", fast, reference)


def copies(bench: Bench) -> Iterator[Row]:
    bench.kubectl("create", "--filename=-", objects=[pod("copies")])
    bench.kubectl("wait", "--for=condition=Ready", "pod/copies")
    target = {"namespace": "default", "pod": "copies"}

    def in_pod(script: str) -> str:
        return bench.kubectl("exec", "copies", "--", "sh", "-c", script)

    in_pod("mkdir /tmp/tree; for n in $(seq 300); do echo $n >/tmp/tree/$n; done")
    tree = bench.directory / "tree"
    ours = bench.ours([task("k8s_cp", **target, state="from_pod", remote_path="/tmp/tree", local_path=str(tree))])
    fast, reference, peer = bench.race(
        *(ours, bench.on_reference(ours), bench.shell("kubectl cp copies:/tmp/tree tree")),
        reset=lambda: shutil.rmtree(tree, ignore_errors=True),
        check=lambda: sum(int(file.read_text()) for file in tree.iterdir()) == sum(range(301)),
    )
    yield Row("`k8s_cp`, 300 files from a pod", fast, reference, peer, "`kubectl cp`")

    big = bench.directory / "big"
    ours = bench.ours([task("k8s_cp", **target, local_path=str(big), remote_path="/tmp/big")])
    for megabytes, rivals in (
        (100, (bench.on_reference(ours), bench.shell("kubectl cp big copies:/tmp/big"))),
        (1000, ()),
    ):
        digest = hashlib.md5()
        with big.open("wb") as file:
            for chunk in (os.urandom(10**6) for number in range(megabytes)):
                file.write(chunk)
                digest.update(chunk)

        def arrived(expected: str = digest.hexdigest()) -> bool:
            return in_pod("md5sum /tmp/big; rm /tmp/big").startswith(expected)

        fast, *others = bench.race(ours, *rivals, check=arrived)
        title = f"`k8s_cp`, {megabytes:,} MB to a pod"
        yield Row(title, fast, others[0], others[1], "`kubectl cp`") if others else Row(title, fast)
    dump = task("k8s_exec", **target, command="head -c 200000000 /dev/urandom", stdout_file=str(big))
    kubectl = bench.shell("kubectl exec copies -- head -c 200000000 /dev/urandom >big")
    fast, peer = bench.race(
        bench.ours([dump]), kubectl, reset=big.unlink, check=lambda: big.stat().st_size == 200 * 10**6
    )
    yield Row("`k8s_exec`, 200 MB to `stdout_file`", fast, None, peer, "`kubectl exec`")
    big.unlink()


def helm(bench: Bench) -> Iterator[Row]:
    chart = bench.directory / "chart"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("apiVersion: v2\nname: chart\nversion: 1.0.0\n")
    (chart / "templates/c.yaml").write_text(yaml.safe_dump(config_maps("default", 1)[0]))
    subprocess.run(["helm", "install", "release", str(chart)], env=bench.environment, capture_output=True, check=True)
    ours = bench.ours([task("helm", name="release", namespace="default", chart_ref=str(chart))] * 10)
    dry_runs = bench.shell("helm upgrade --install release ./chart --dry-run=server\n" * 10)
    fast, reference, peer = bench.race(ours, bench.on_reference(ours), dry_runs)
    yield Row("10 `helm` tasks, release unchanged", fast, reference, peer, "10 dry runs of `helm`")


def listing(bench: Bench) -> Iterator[Row]:
    stored(bench, "listing", 5000, 2000)
    incomplete = "result.resources | length != 5001"  # With kube-root-ca.crt.
    ours = bench.ours([task("k8s_info", incomplete, kind="ConfigMap", namespace="listing")])
    kubectl = bench.shell("kubectl get configmaps --namespace listing --output json")
    fast, reference, peer = bench.race(ours, bench.on_reference(ours), kubectl)
    yield Row("`k8s_info`, 5,000 ConfigMaps of 2 kB", fast, reference, peer, "`kubectl get -o json`")


def crds(bench: Bench) -> Iterator[Row]:
    ours = bench.ours(fifty_tasks(bench))
    (without,) = bench.race(ours)
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    spec = {"scope": "Namespaced", "names": {"kind": "Thing", "plural": "things"}, "versions": [version]}
    head = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
    groups = [f"g{number}.example.test" for number in range(300)]
    definitions = [{**head, "metadata": {"name": f"things.{g}"}, "spec": {**spec, "group": g}} for g in groups]
    bench.kubectl("create", "--filename=-", objects=definitions)
    time.sleep(60)  # The controllers notice new kinds within 30 s, and are then busy listing them.
    (crowded,) = bench.race(ours)
    yield Row("The 50 tasks, with 300 CRDs installed", crowded, None, without, "the same without them")


WORKLOADS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    workload.__name__: workload
    for workload in (tasks, cloud, remote, ordinary, documents, bundle, waits, hosts, copies, helm, listing, crds)
}
