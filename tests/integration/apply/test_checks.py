"""Check mode and preflight agree with the real run, although a dry run leaves no trace on the server."""

import random
import threading

import pytest

from tests.support.kubectl import eventually
from tests.support.objects import config_map, crd, custom, pod, service
from tests.support.playbook import CHECK, DIFF, FAILS, entries, task, warnings_of

MODES = {"patch": {}, "apply": {"apply": True}, "server": {"apply": True, "server_side_apply": {"field_manager": "m"}}}


class TestPreflight:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def limits(size):
            spec = {"limits": [{"type": "PersistentVolumeClaim", "max": {"storage": size}}]}
            return {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "l"}, "spec": spec}

        inner = f"{stage.ns}-in"
        stage.kube.create(limits("1Mi"))
        storage = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "5Mi"}}}
        valid = [
            config_map("fine"),
            {"kind": "Namespace", "metadata": {"name": inner}},
            config_map("inside", namespace=inner),
            crd(stage.group),
            custom(stage.group, "w"),
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "runner"}},
            pod("p", serviceAccountName="runner", nodeSelector={"no": "such"}),
            limits("10Mi"),
            {"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": storage},
        ]
        port = {"port": 80, "nodePort": random.randrange(30000, 30080)}
        others = [
            service("first", port, type="NodePort"),
            service("second", port, type="NodePort"),
            config_map("Not_Valid"),
            config_map("Bad_Inside", namespace=inner),
            config_map("c", namespace="no-such"),
            custom(stage.group, "g", "Gadget"),
        ]
        options = {"namespace": stage.ns, "preflight": True}
        results = stage.run(
            {
                "refused": task("k8s", definition=valid + others, **options, kubeconfig=stage.proxy.kubeconfig) | FAILS,
                "accepted": task("k8s", definition=valid[:-1], **options),
            }
        )
        stage.kube("delete", "namespace", inner, "--wait=false")
        return results

    def test_all_refusals_are_reported_and_no_others(self, results):
        documents = [refusal["document"] for refusal in results["refused"]["refusals"]]
        assert documents == [f"document {number} of definition" for number in range(11, 16)]

    def test_nothing_is_written(self, results, stage):
        assert {"dryRun=All" in path for method, path, _ in stage.proxy.log if method != "GET"} == {True}

    def test_documents_that_depend_on_others_pass(self, results):
        assert [entry["changed"] for entry in entries(results["accepted"])] == [True] * 8


def test_preflight_waits_for_a_kind_as_the_real_run_does(play, kube, proxy, ns, group):
    def define_when_asked():
        eventually(lambda: sum(f"/apis/{group}/" in path for _, path, _ in proxy.log) > 1)
        kube.create(crd(group))

    threading.Thread(target=define_when_asked, daemon=True).start()
    options = {"namespace": ns, "preflight": True, "retry_timeout": 60, "kubeconfig": proxy.kubeconfig}
    assert play.one(task("k8s", definition=custom(group, "w"), **options))["changed"]


class TestNewSchema:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage):
        def definition(**properties):
            defined = crd(stage.group)
            schema = {"type": "object", "properties": {"spec": {"type": "object", "properties": properties}}}
            defined["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = schema
            return defined

        old = definition(mode={"type": "string", "enum": ["a"]})
        new = definition(mode={"type": "string", "enum": ["a", "b"]}, fan={"type": "boolean"})
        tasks = {}
        for mode, options in MODES.items():

            def write(*documents, options=options):
                return task("k8s", definition=documents, namespace=stage.ns, **options)

            def widgets(*specs, mode=mode):
                return [custom(stage.group, f"{mode}-{number}", spec=spec) for number, spec in enumerate(specs)]

            tasks[f"{mode}: installed"] = write(old, *widgets(*[{"mode": "a"}] * 3))
            edited = widgets({"mode": "a"}, {"mode": "b"}, {"mode": "a", "fan": True})
            tasks[mode] = write(new, *edited) | CHECK | DIFF
        tasks["without the new schema"] = task("k8s", definition=[old, edited[1]], namespace=stage.ns) | CHECK | FAILS
        return stage.run(tasks)

    @pytest.mark.parametrize("mode", MODES)
    def test_the_plan_shows_a_new_value_and_a_new_field(self, results, mode):
        edits = [entry["diff"].get("after", {}).get("spec") for entry in entries(results[mode])[1:]]
        assert edits == [None, {"mode": "b"}, {"fan": True}]

    @pytest.mark.parametrize("mode", MODES)
    def test_it_says_that_those_are_unchecked(self, results, mode):
        assert ["unchecked" in entry for entry in entries(results[mode])] == [False, False, True, True]
        assert f"{mode}-2, because it depends on a CustomResourceDefinition" in warnings_of(results[mode])

    def test_the_old_schema_still_refuses(self, results):
        assert results["without the new schema"]["error"] == 422
