"""Situations that the generated histories meet too rarely, or never. The five statements are checked here too."""

import pytest

from tests.support.sets.histories import without_pauses
from tests.support.sets.servers import StubServer, key_of, refusal
from tests.support.sets.world import Run, Task, World

APPLY = {"apply": True}


@pytest.fixture
def world():
    with without_pauses():
        yield World(StubServer())


def applying(documents, name="one", options=APPLY, **more):
    return Task(name, documents, options=options, **more)


def refuse(world, error, when):
    send = world.server.send

    def refusing(request, user):
        if when(request.method, *key_of(request)):
            raise error
        return send(request, user)

    world.server.send = refusing


def test_a_run_that_has_yet_to_change_something_is_overtaken_by_one_that_changes_nothing(world):
    both = applying({"a": "1", "b": "1"})
    world.run(both)
    earlier = Run(world, applying({"a": "1"})).advance(3)
    assert world.run(both).succeeded
    assert "has overtaken this one" in str(earlier.advance().error)
    assert world.get("b")


@pytest.mark.parametrize("options", [{"create_only": True}, {**APPLY, "ignore_fields": ["data"]}])
def test_input_that_reaches_no_object_leaves_the_record_alone(world, options):
    world.run(applying({"a": "1"}, options=options))
    document, before = world.document, world.objects
    world.document = lambda name, version: {**document(name, version), "data": {"password": "new"}}
    assert not world.run(applying({"a": "1"}, options=options)).result["changed"]
    assert world.objects == before


def test_a_webhook_that_is_down_does_not_block_the_run_that_repairs_it(world):
    world.run(applying({"a": "1", "web": "1"}))
    assert not world.run(applying({"a": "2", "web": "2"}, blocked="a")).succeeded
    assert world.run(applying({"a": "1", "web": "3"}, blocked="a")).succeeded


@pytest.mark.parametrize("options", [APPLY, {"force": True}])
def test_an_object_is_kept_for_a_set_whose_record_the_user_may_not_list(world, options):
    refuse(world, refusal(403), lambda method, kind, namespace, name: kind == "Secret" and not name)
    world.run(applying({"a": "1", "b": "1"}))
    world.run(applying({"b": "2"}, "two", options))
    assert "may list it still" in world.run(Task("two", None)).result["kept"][0]["reason"]
    world.run(applying({"a": "1"}))
    assert [one["name"] for one in world.run(Task("two", None)).result["pruned"]] == ["b"]


def test_a_member_that_the_user_may_no_longer_read_stays_in_the_record(world):
    world.run(applying({"a": "1", "far": "1"}))
    assert [one["name"] for one in world.run(applying({"a": "1"}, user="dev")).result["kept"]] == ["far"]
    assert [one["name"] for one in world.run(applying({"a": "1"})).result["pruned"]] == ["far"]


def test_a_404_for_the_whole_version_forgets_nothing(world):
    world.run(applying({"a": "1", "web": "1"}))
    refuse(world, refusal(404), lambda method, kind, namespace, name: kind == "ReplicaSet")
    assert not world.run(applying({"a": "1"})).succeeded


def test_recreate_spares_the_owner_of_a_claim(world):
    world.run(applying({"frozen": "1"}))
    world.give_claim("frozen")
    refused = world.run(applying({"frozen": "2"}, options={**APPLY, "recreate": True}))
    assert "PersistentVolumeClaim home/owned would be deleted with it" in str(refused.error)


@pytest.mark.parametrize(
    ("annotations", "is_kept"),
    [
        ({"kustomize.toolkit.fluxcd.io/prune": "disabled"}, True),
        ({"kustomize.toolkit.fluxcd.io/prune": "enabled"}, False),
        ({"helm.sh/resource-policy": " Keep"}, True),
        ({"argocd.argoproj.io/sync-options": "Validate=false, Prune=false"}, True),
        ({"argocd.argoproj.io/sync-options": "Delete=confirm"}, True),
        ({"argocd.argoproj.io/sync-options": "PruneLast=true,Validate=false"}, False),
    ],
)
def test_the_marks_of_other_tools(world, annotations, is_kept):
    world.run(applying({"a": "1", "b": "1"}))
    world.edit(world.key("b"), annotations=annotations)
    world.run(applying({"a": "1"}))
    assert bool(world.get("b")) == is_kept
