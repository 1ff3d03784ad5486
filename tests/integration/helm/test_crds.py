"""`upgrade_crds`."""

import pytest
import yaml

from tests.integration.helm.helpers import write_chart
from tests.integration.helm.scene import WithHelm, objects_of
from tests.support import objects
from tests.support.playbook import CHECK, DIFF, FAILS


def definition(group, kind, *fields):
    crd = objects.crd(group, kind)
    spec = {"type": "object", "properties": {name: {"type": "string"} for name in fields}}
    crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {"type": "object", "properties": {"spec": spec}}
    return yaml.safe_dump(crd)


def fields_of(crd):
    return sorted(crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"])


def write_operator(scene, name, crds, fields, *templates):
    """Write a chart whose subchart `on` is enabled, and whose subchart `off` is not."""
    group = scene.stage.group
    files = {
        "crds/all.yaml": "---\n".join(definition(group, kind, *fields) for kind in crds),
        "values.yaml": "optional: {enabled: false}\n",
    }
    dependencies = [{"name": "needed", "version": "1.0.0"}]
    dependencies.append({"name": "optional", "version": "1.0.0", "condition": "optional.enabled"})
    chart = scene.chart(*templates, name=name, files=files, dependencies=dependencies, kubeVersion=">=1.29.0-0")
    for subchart in ("needed", "optional"):
        files = {"crds/own.yaml": definition(group, subchart.title(), *fields), "templates/main.yaml": ""}
        write_chart(chart / "charts" / subchart, files)


class ChartWithCrds(WithHelm):
    @pytest.fixture(scope="class")
    @classmethod
    def ran(cls, scene):
        group = scene.stage.group
        uses_both = [objects.custom(group, "w", spec={"new": "kept"}), objects.custom(group, "g", "Gadget")]
        write_operator(scene, "old", ["Widget", "Dropped"], ["old"], objects.config_map("a"))
        write_operator(scene, "new", ["Widget", "Gadget"], ["new"], *uses_both)
        write_operator(scene, "refused", ["Widget", "Not_valid"], ["refused"], objects.config_map("a"))
        write_operator(scene, "older", ["Gadget"], [], objects.config_map("b"))
        write_operator(scene, "lossy", ["Widget"], ["other"], objects.config_map("b"))
        new = scene.release(chart_ref="./new", upgrade_crds=True)
        widgets = scene.snapshot("crd", f"widgets.{group}")
        return scene.run(
            {
                "install": scene.release(chart_ref="./old"),
                "same": scene.release(chart_ref="./old", upgrade_crds=True),
                "check": new | CHECK | DIFF,
                "refused": scene.release(chart_ref="./refused", upgrade_crds=True) | FAILS,
                "before": widgets,
                "upgrade": new,
                "again": new,
                "delete": scene.kubectl(["delete", "crd", f"neededs.{group}"]),
                "only a crd": new,
                "older": scene.release(name="b", chart_ref="./older", upgrade_crds=True),
                "lossy": scene.release(name="b", chart_ref="./lossy", upgrade_crds=True) | FAILS,
                "with skip_crds": scene.release(upgrade_crds=True, skip_crds=True) | FAILS,
            }
        )

    def test_crds_that_helm_has_installed_are_no_change(self, ran):
        assert (ran["same"]["changed"], ran["same"]["crds"]) == (False, [])

    def test_check_mode_names_the_crds_and_shows_their_diff(self, ran):
        assert ran["check"]["crds"] == ran["upgrade"]["crds"]
        assert "Change CustomResourceDefinition " in ran["check"]["diff"]["prepared"]

    def test_neither_check_mode_nor_a_refused_crd_writes_any(self, ran):
        assert "not_valids" in ran["refused"]["msg"]
        assert [fields_of(crd) for crd in objects_of(ran["before"]).values()] == [["old"]]

    def test_the_crds_of_the_chart_and_its_enabled_subchart_are_upgraded(self, ran, scene):
        plurals = ["widgets", "gadgets", "neededs"]
        assert ran["upgrade"]["crds"] == [f"{plural}.{scene.stage.group}" for plural in plurals]
        assert [fields_of(scene.kube.get("crd", name)) for name in ran["upgrade"]["crds"]] == [["new"]] * 3
        assert not scene.kube.get("crd", f"optionals.{scene.stage.group}")

    def test_the_upgrade_can_use_them(self, ran, scene):
        assert scene.kube.get(f"widgets.{scene.stage.group}", "w")["spec"] == {"new": "kept"}
        assert scene.kube.names(f"gadgets.{scene.stage.group}") == ["g"]

    def test_none_is_deleted(self, ran, scene):
        assert scene.kube.get("crd", f"droppeds.{scene.stage.group}")

    def test_a_crd_alone_counts_as_a_change_without_a_revision(self, ran):
        assert [ran[name]["changed"] for name in ("again", "only a crd")] == [False, True]
        assert ran["only a crd"]["status"]["revision"] == "2"

    def test_a_crd_that_is_only_older_is_left_alone(self, ran):
        assert (ran["older"]["status"]["status"], ran["older"]["crds"]) == ("deployed", [])

    def test_the_loss_of_a_field_in_use_is_refused(self, ran, scene):
        assert f"would remove the field spec.new, which Widget {scene.ns}/w uses" in ran["lossy"]["msg"]

    def test_skip_crds_contradicts_it(self, ran):
        assert "cannot be used with skip_crds" in ran["with skip_crds"]["msg"]


class TestCrdsWithHelm3(ChartWithCrds):
    major = "3"


@pytest.mark.slow
class TestCrdsWithHelm4(ChartWithCrds):
    major = "4"
