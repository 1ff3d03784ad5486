"""retry_timeout waits for a cluster that is still starting, and repeats nothing that may have been carried out."""

import contextlib
import json
import threading
import time

import pytest

from tests.support.faultproxy import FaultProxy, Rule
from tests.support.kubectl import eventually
from tests.support.objects import config_map, crd
from tests.support.playbook import CHECK, FAILS, command, task

PATIENT = {"retry_timeout": 120}
DENIAL = 'admission webhook "x" denied the request: Internal error occurred: failed calling webhook "y"'


def webhook(ns):
    """Nothing serves it. It is asked only about this namespace's ConfigMaps with the label `hooked`."""
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["configmaps"]}
    hook = {
        "name": "unreachable.example.test",
        "clientConfig": {"service": {"namespace": ns, "name": "missing"}},
        "rules": [rule],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns}},
        "objectSelector": {"matchLabels": {"hooked": "yes"}},
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    head = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
    return {**head, "metadata": {"name": ns}, "webhooks": [hook]}


def generated(prefix, **labels):
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"generateName": prefix, "labels": labels}}


def requests(stage, method, fragment):
    return [path for verb, path, _ in stage.proxy.log if verb == method and fragment in path]


def when(condition, action):
    threading.Thread(target=lambda: eventually(condition) and action(), daemon=True).start()


class TestRetryTimeout:
    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, stage):
        ns, kube = stage.ns, stage.kube
        proxied = {"namespace": ns, "kubeconfig": stage.proxy.kubeconfig}
        kube.create(webhook(ns))
        trial = json.dumps(config_map("trial", labels={"hooked": "yes"}))
        eventually(lambda: not kube("create", "--dry-run=server", "--filename=-", stdin=trial, check=False))
        widget = {"apiVersion": f"{stage.group}/v1", "kind": "Widget", "metadata": {"name": "w"}}
        never = {**widget, "apiVersion": f"never.{stage.group}/v1"}
        stage.proxy.rules += [
            Rule("reset_after", method="POST", path="/secrets"),
            Rule(500, method="POST", path="/services", message=DENIAL),
            Rule(503, method="GET", path="/configmaps/behind-balancer", times=8),
        ]
        unhook = ("delete", "validatingwebhookconfiguration", ns, "--ignore-not-found")
        when(lambda: len(requests(stage, "POST", "/configmaps")) > 2, lambda: kube(*unhook))
        when(lambda: len(requests(stage, "GET", f"/apis/{stage.group}")) > 2, lambda: stage.define(crd(stage.group)))
        tasks = {
            "impatient": task("k8s", definition=generated("early-", hooked="yes"), **proxied) | FAILS,
            "webhook": task("k8s", definition=generated("late-", hooked="yes"), **proxied, **PATIENT),
            "kind": task("k8s", definition=widget, **proxied, **PATIENT),
            "balancer": task("k8s_info", kind="ConfigMap", name="behind-balancer", **proxied, **PATIENT),
            "lost answer": task("k8s", definition=generated("s-") | {"kind": "Secret"}, **proxied, **PATIENT) | FAILS,
            "denied": task("k8s", definition=generated("s-") | {"kind": "Service"}, **proxied, **PATIENT) | FAILS,
            "absent": task("k8s", definition=never, state="absent", **proxied, **PATIENT),
            "check": task("k8s", definition=never, **proxied, **PATIENT) | CHECK,
            "list kind": task("k8s_info", kind="ConfigMapList", **proxied, **PATIENT),
            "never served": task("k8s", definition=never, **proxied, retry_timeout=0.5) | FAILS,
            "negative": task("k8s_info", kind="Pod", **proxied, retry_timeout=-1) | FAILS,
        }
        started = time.monotonic()
        try:
            return {**stage.run(tasks), "seconds": time.monotonic() - started}
        finally:
            kube(*unhook)

    def test_without_it_a_webhook_fails_the_task(self, ran):
        assert "failed calling webhook" in ran["impatient"]["msg"]

    def test_a_webhook_is_awaited_and_the_object_created_once(self, ran, stage):
        assert [name[:5] for name in stage.kube.names("configmap") if name.startswith(("late-", "early-"))] == ["late-"]

    def test_a_kind_is_awaited(self, ran):
        assert ran["kind"]["result"]["kind"] == "Widget"

    def test_a_read_outlasts_a_balancer_without_backends(self, ran, stage):
        assert len(requests(stage, "GET", "behind-balancer")) == 9

    def test_a_write_that_may_have_been_carried_out_is_sent_once(self, ran, stage):
        assert len(requests(stage, "POST", "/secrets")) == 1

    def test_a_denial_stands(self, ran, stage):
        assert len(requests(stage, "POST", "/services")) == 1

    def test_a_deletion_check_mode_and_a_list_kind_do_not_wait(self, ran):
        assert ran["seconds"] < PATIENT["retry_timeout"]

    def test_running_out_of_time_gives_the_usual_failure(self, ran):
        assert ran["never served"]["msg"].startswith("Failed to find exact match")

    def test_a_negative_time_is_refused(self, ran):
        assert "retry_timeout must be a positive number of seconds" in ran["negative"]["msg"]


def test_a_refused_connection_is_retried_until_the_server_listens(play, cluster, ns, tmp_path):
    kubeconfig, started = tmp_path / "late.kubeconfig", tmp_path / "started"
    late = FaultProxy(cluster.kubeconfig, listen=False)
    late.write_kubeconfig(kubeconfig)
    with contextlib.ExitStack() as stack:
        # Without retry_timeout, a task gives up after about two seconds.
        when(started.exists, lambda: (time.sleep(4), late.server_activate(), stack.enter_context(late)))
        reading = task("k8s_info", kind="Namespace", name=ns, kubeconfig=kubeconfig, **PATIENT)
        _, read = play(command("touch", started), reading)
    assert read["resources"]
