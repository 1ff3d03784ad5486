"""An apply that finds nothing to write reads the next objects in parallel, and gives the results of reading in turn."""

import time

import pytest

from tests.support.faultproxy import Rule
from tests.support.objects import config_map
from tests.support.playbook import FAILS, entries, task

COUNT = 40


def documents(**data):
    return [config_map(f"c{number}", data.get(f"c{number}")) for number in range(COUNT)]


def applying(stage, definition, **options):
    connection = {"kubeconfig": stage.proxy.kubeconfig, "namespace": stage.ns}
    return task("k8s", definition=definition, apply=True, **connection, **options)


def changed(result):
    return [number for number, entry in enumerate(entries(result)) if entry["changed"]]


def requests(stage):
    return [(method, path.rpartition("/")[2]) for method, path, fate in stage.proxy.log if "/configmaps" in path]


class TestRerun:
    @pytest.fixture(scope="class", autouse=True)
    @classmethod
    def installation(cls, stage):
        stage.play(applying(stage, documents()))
        return requests(stage)

    @pytest.fixture(autouse=True)
    def as_installed(self, stage, installation):
        stage.proxy.log.clear()
        yield
        stage.proxy.rules.clear()
        if any(method != "GET" for method, name in requests(stage)):
            stage.play(applying(stage, documents()))

    def test_an_installation_reads_each_object_once(self, installation):
        assert [name for method, name in installation if method == "GET"] == [f"c{n}" for n in range(COUNT)]

    def test_an_unchanged_document_costs_one_request(self, stage):
        stage.play(applying(stage, documents()))
        assert sorted(requests(stage)) == sorted(("GET", f"c{number}") for number in range(COUNT))

    def test_reads_overlap(self, stage):
        stage.proxy.rules.append(Rule("delay", path=r"/configmaps/c[123]\d$", seconds=0.5))
        started = time.monotonic()
        stage.play(applying(stage, documents()))
        assert time.monotonic() - started < 30 * 0.5

    def test_writes_keep_their_order(self, stage):
        stage.play(applying(stage, documents(c20={"a": "2"}, c21={"a": "2"}, c35={"a": "2"})))
        assert [name for method, name in requests(stage) if method != "GET"] == ["c20", "c21", "c35"]

    def test_objects_are_read_again_after_a_write(self, stage):
        stage.play(applying(stage, documents(c20={"a": "2"})))
        log = requests(stage)
        assert log[log.index(("PATCH", "c20")) + 1] == ("GET", "c21")

    def test_a_repeated_object_is_compared_with_what_the_task_has_written(self, stage):
        twice = [*documents()[:20], config_map("c21", {"a": "2"}), *documents()[21:]]
        assert changed(stage.play.one(applying(stage, twice))) == [20, 21]

    def test_a_deleted_object_is_created_again(self, stage):
        stage.kube("delete", "configmap", "c20")
        assert changed(stage.play.one(applying(stage, documents()))) == [20]

    def test_an_unreadable_object_fails_after_the_earlier_writes(self, stage):
        stage.proxy.rules.append(Rule(403, path="/configmaps/c25$"))
        stage.play(applying(stage, documents(c20={"a": "2"}, c30={"a": "2"})) | FAILS)
        assert [name for method, name in requests(stage) if method != "GET"] == ["c20"]

    def test_a_task_that_waits_reads_in_turn(self, stage):
        stage.play(applying(stage, documents(), wait=True))
        assert list(dict.fromkeys(requests(stage))) == [("GET", f"c{number}") for number in range(COUNT)]
