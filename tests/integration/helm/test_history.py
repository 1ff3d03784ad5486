"""`helm_rollback`, and the history and the list of `helm_info`."""

import base64
import gzip
import json

import pytest

from tests.integration.helm.helpers import PRINTS_VALUES
from tests.integration.helm.scene import WithHelm
from tests.support import objects
from tests.support.playbook import CHECK, DIFF, FAILS, task

SECRET = objects.secret("login", password="password-{{ .Values.number }}")
REFUSED = "{{ if .Values.refused }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: Not_Valid}\n{{ end }}\n"


class Revisions(WithHelm):
    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, scene):
        chart = scene.chart(PRINTS_VALUES, SECRET, REFUSED)
        for number in (1, 2):
            scene.helm("upgrade", "-i", "a", chart, f"--set=number={number}")
        refused = scene.release(values={"refused": True}) | FAILS
        return scene.run_playbook(
            {
                "check": scene.rollback(to_revision=1) | CHECK | DIFF,
                "rollback": scene.rollback(to_revision=1, wait=True, diff_format="yaml") | DIFF,
                "again": scene.rollback(to_revision=1),
                "fail": refused,
                "fail again": refused,
                "last good": scene.rollback(),
                "last good again": scene.rollback(),
                "no such revision": scene.rollback(to_revision=9) | FAILS,
                "no such release": scene.rollback(name="b", to_revision=1) | FAILS,
                "null": scene.rollback(to_revision=None) | FAILS,
                "history": scene.info(history=True),
                "plain": scene.info(),
            }
        )

    def test_check_mode_shows_a_masked_diff_and_makes_no_revision(self, ran):
        shown = ran["check"]["diff"]["prepared"]
        assert ran["check"]["changed"]
        assert "+   values: '{\"number\":1}'" in shown
        assert "******** (after)" in shown
        assert "password-" not in shown + json.dumps(ran["rollback"]["diff"])
        assert ran["rollback"]["status"]["revision"] == "3"

    def test_a_release_with_that_content_is_ok(self, ran):
        assert [ran[name]["changed"] for name in ("rollback", "again")] == [True, False]
        assert ran["again"]["status"]["release_values"] == {"number": 1}

    def test_by_default_failed_revisions_are_passed_over(self, ran, scene):
        assert (ran["last good"]["to_revision"], ran["last good"]["status"]["revision"]) == (3, "6")
        assert scene.kube.get("configmap", "a")["data"] == {"values": '{"number":1}'}

    def test_a_second_run_does_not_undo_the_rollback(self, ran):
        assert (ran["last good again"]["changed"], ran["last good again"]["to_revision"]) == (False, 3)

    @pytest.mark.parametrize(
        ("name", "message"),
        [
            ("no such revision", "The release a has no revision 9. Helm has kept these: 1, 2, 3, 4, 5, 6"),
            ("no such release", "There is no release b in the namespace"),
            ("null", "to_revision must be a revision's number"),
        ],
    )
    def test_a_refusal_names_its_cause(self, ran, name, message):
        assert message in ran[name]["msg"]

    def test_the_history_is_that_of_helm(self, ran, scene):
        assert ran["history"]["history"] == json.loads(scene.helm("history", "a", "--output=json"))
        assert "history" not in ran["plain"]


class TestRevisionsWithHelm4(Revisions):
    major = "4"


@pytest.mark.slow
class TestRevisionsWithHelm3(Revisions):
    major = "3"


def stored_copy(original, name, status):
    """Return helm's Secret for another release. Installing hundreds would take minutes."""
    record = json.loads(gzip.decompress(base64.b64decode(base64.b64decode(original["data"]["release"]))))
    record["name"], record["info"]["status"] = name, status
    labels = {**original["metadata"]["labels"], "name": name, "status": status}
    copy = objects.secret(f"sh.helm.release.v1.{name}.v1")
    copy["metadata"]["labels"], copy["type"] = labels, original["type"]
    copy["stringData"]["release"] = base64.b64encode(gzip.compress(json.dumps(record).encode())).decode()
    return copy


class ManyReleases(WithHelm):
    NAMES = ["a", *(f"copy-{number:03}" for number in range(260))]

    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, scene):
        scene.helm("install", "a", scene.chart(PRINTS_VALUES))
        original = scene.kube.get("secret", "sh.helm.release.v1.a.v1")
        copies = [stored_copy(original, name, "deployed") for name in cls.NAMES[1:]]
        scene.kube.create(*copies, stored_copy(original, "removed", "uninstalled"))
        return scene.run_playbook(
            {
                "namespace": task("helm_info", namespace=scene.ns),
                "uninstalled": task("helm_info", namespace=scene.ns, release_state=["uninstalled"]),
                "everywhere": task("helm_info"),
                "null name": scene.info(name=None),
                "empty namespace": task("helm_info", namespace="") | FAILS,
                "no namespace": task("helm_info", name="a") | FAILS,
            }
        )

    def test_the_list_goes_past_the_page_of_256(self, ran):
        assert [row["name"] for row in ran["namespace"]["releases"]] == self.NAMES

    def test_release_state_filters_it(self, ran):
        assert [row["name"] for row in ran["uninstalled"]["releases"]] == ["removed"]

    def test_without_a_namespace_all_are_listed(self, ran, scene):
        own = [row for row in ran["everywhere"]["releases"] if row["namespace"] == scene.ns]
        assert own == ran["namespace"]["releases"]

    def test_an_empty_value_lists_nothing(self, ran):
        assert not {"releases", "status"} & ran["null name"].keys()
        assert ran["empty namespace"]["msg"] == "release_namespace must not be empty"

    def test_a_name_needs_its_namespace(self, ran):
        assert ran["no namespace"]["msg"] == "missing required arguments: release_namespace"


class TestManyReleasesWithHelm3(ManyReleases):
    major = "3"


@pytest.mark.slow
class TestManyReleasesWithHelm4(ManyReleases):
    major = "4"
