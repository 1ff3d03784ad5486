import copy
import random

import jsonpatch
import pytest
import yaml

from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.patches import Patch, patched_manifest
from ansible_collections.kubernetes.core.plugins.module_utils._objects.merging import json_patch
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException

WEB = """\
---
# Source: demo/templates/web.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {on: "y", size: "1e3"}}
spec:
  replicas: 1
  template:
    spec:
      containers:
        - {name: app, image: one, env: [{name: A, value: a}]}
        - {name: proxy, image: two}
"""
OTHERS = """\
---
# Source: demo/templates/other.yaml
{apiVersion: apps/v1, kind: Deployment, metadata: {name: other, namespace: far}}  # as written
---
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: listed}}]}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: hook, annotations: {helm.sh/hook: pre-install}}}
"""
LABELLED = {"metadata": {"labels": {"patched": "yes"}}}


def patched(edit, manifest=WEB + OTHERS, **target):
    return patched_manifest(manifest, [Patch.of({"target": target, "patch": edit})], "near")


def containers(*items):
    return {"spec": {"template": {"spec": {"containers": list(items)}}}}


def test_a_merge_edits_the_items_that_it_names_and_keeps_the_rest():
    variable = {"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}
    text = patched(containers({"name": "app", "image": None, "env": [variable]}), kind="Deployment", name="web")
    assert text.startswith("---\n# Source: demo/templates/web.yaml\n")
    assert text.endswith(OTHERS)
    assert "size: '1e3'" in text
    spec = next(yaml.safe_load_all(text))["spec"]
    assert spec == {
        "replicas": 1,
        **containers({"name": "app", "env": [variable]}, {"name": "proxy", "image": "two"})["spec"],
    }


@pytest.mark.parametrize(
    ("target", "count"),
    [({"kind": "Deployment"}, 2), ({"kind": "Deployment", "namespace": "near"}, 1), ({"kind": "ConfigMap"}, 1)],
)
def test_targets(target, count):
    assert patched(LABELLED, **target).count("patched: 'yes'") == count


def test_the_mark_of_helm_4_is_invisible_to_a_patch_and_stays():
    mark = {"postrenderer.helm.sh/postrender-filename": "a.yaml"}
    manifest = yaml.safe_dump({"kind": "A", "metadata": {"name": "a", "annotations": mark}})
    text = patched([{"op": "add", "path": "/metadata/annotations", "value": {"b": "c"}}], manifest, kind="A")
    assert yaml.safe_load(text)["metadata"]["annotations"] == {"b": "c", **mark}


@pytest.mark.parametrize(
    ("target", "edit", "message"),
    [
        ({"kind": "Deployment", "name": "wbe"}, LABELLED, "kind Deployment, name wbe matches no object"),
        ({"kind": "Job"}, LABELLED, "matches no object"),
        ({"name": "web"}, LABELLED, "needs a kind"),
        ({"kind": "Deployment", "name": None}, LABELLED, "not empty"),
        ({"kind": "Deployment", "name": ""}, LABELLED, "not empty"),
        ({"kind": "Deployment", "nmae": "web"}, LABELLED, "may have a name"),
        ({"kind": "Deployment"}, {}, "not be empty"),
        ({"kind": "Deployment"}, "spec: {}", "must be a mapping"),
        ({"kind": "Deployment"}, containers({"name": "proxy", "$patch": "delete"}), "with a JSON patch"),
        (
            {"kind": "Deployment"},
            containers({"image": "three"}),
            "does not fit the Deployment web: Expected key 'name'",
        ),
        ({"kind": "Deployment"}, [{"op": "set", "path": "/a"}], "needs an op"),
        ({"kind": "Deployment"}, [{"op": "add", "path": "/a"}], "needs the key value"),
        ({"kind": "Deployment"}, [{"op": "remove", "path": "spec"}], "begin with a slash"),
        ({"kind": "Deployment"}, [{"op": "remove", "path": "/spec/paused"}], "it has no /spec/paused"),
    ],
)
def test_refusals(target, edit, message):
    with pytest.raises(CoreException, match=message):
        patched(edit, **target)


def test_json_patches_agree_with_the_jsonpatch_package():
    chance = random.Random(27)
    document = {"a": {"a": [1, {"a": 2}], "b/c": None}, "b/c": [[3], 4]}
    agreed = 0
    for _ in range(3000):
        source, path = (
            "".join(chance.choices(["/a", "/a", "/b~1c", "/0", "/1", "/2"], k=chance.randint(1, 3))) for _ in "12"
        )
        name = chance.choice(["add", "remove", "replace", "move", "copy", "test"])
        operation = {
            "op": name,
            "path": path + chance.choice(["", "/-"] if name == "add" else [""]),
            "from": source,
            "value": 4,
        }
        if name == "move" and path.startswith(f"{source}/"):
            continue
        try:
            expected = jsonpatch.apply_patch(copy.deepcopy(document), [operation])
        except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError):
            with pytest.raises(ValueError):
                json_patch.patched(document, [operation])
        else:
            assert json_patch.patched(document, [operation]) == expected, operation
            agreed += 1
    assert agreed > 400
