from tests.support.objects import service
from tests.support.playbook import FAILS, task


def test_options_are_laid_over_the_definition(play, kube, ns):
    target = {"name": "web", "namespace": ns}
    definition = service("other", {"port": 1}, selector={"a": "1"})
    created, partial, deprecated, broken = play(
        task(
            "k8s_service", **target, definition=definition, type="NodePort", ports=[{"port": 80}], selector={"b": "2"}
        ),
        task("k8s_service", **target, ports=[{"port": 80, "targetPort": 81}]),
        task("k8s_service", **target, selector={"b": "2"}, merge_type=["json", "merge"]),
        task("k8s_service", **target, definition="a: [") | FAILS,
    )
    assert created["method"] == "create"
    assert partial["changed"]
    assert not deprecated["changed"]
    assert "The 'merge_type=json' option is deprecated" in play.output
    assert broken["msg"].startswith("Failed to load resource definition: ")
    spec = kube.get("service", "web")["spec"]
    assert (spec["type"], spec["selector"], spec["ports"][0]["targetPort"]) == ("NodePort", {"a": "1", "b": "2"}, 81)
    assert play.one(task("k8s_service", **target, state="absent"))["changed"]
    assert not kube.get("service", "web")
