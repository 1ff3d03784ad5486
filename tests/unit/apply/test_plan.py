"""A plan is written as text here: the names that are written, then those that are awaited in brackets."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._apply.options import TaskOptions
from ansible_collections.kubernetes.core.plugins.module_utils._apply.plan import plan
from tests.support.objects import crd, custom

WAIT = {"wait": True}
STAGES = {"in_stages": True, **WAIT}
REMOVAL = {**STAGES, "state": "absent"}


def doc(kind, name, wave=None, namespace=None, annotation="kubernetes.core/wave", **fields):
    annotations = {} if wave is None else {annotation: str(wave)}
    metadata = {"name": name, "namespace": namespace, "annotations": annotations}
    return {"apiVersion": "v1", "kind": kind, **fields, "metadata": metadata}


def widget(name, wave=None):
    return doc("Widget", name, wave, apiVersion=custom("a.test", name)["apiVersion"])


WEB, JOB, CONFIG = doc("Deployment", "web"), doc("Job", "job"), doc("cm", "config")
SPACE, CLAIM, HOOK = doc("ns", "space"), doc("pvc", "claim"), doc("ValidatingWebhookConfiguration", "hook")
CRD = doc("crd", "crd", spec=crd("a.test")["spec"])


def planned(documents, params, **more):
    def names(indexes):
        return " ".join(documents[index]["metadata"]["name"] for index in indexes)

    steps = []
    for batch in plan(documents, TaskOptions.of(params), **more):
        awaited = f" ({names(batch.awaited)})" if batch.awaited else ""
        steps.append(f"{names(batch.written)}{awaited}".strip() + ("!" if batch.gates_next_wave else ""))
    return ", ".join(filter(None, steps))


@pytest.mark.parametrize(
    ("documents", "params", "expected"),
    [
        ([WEB, CONFIG, SPACE], {}, "web config space"),
        ([WEB, CONFIG], WAIT, "web (web), config (config)"),
        ([WEB, doc("Job", "job", -1)], WAIT, "web (web), job (job)"),
        ([CLAIM, WEB, JOB], WAIT, "claim, web (web), job (job), (claim)"),
        ([CLAIM, WEB], {**WAIT, "state": "absent"}, "claim (claim), web (web)"),
        ([doc("APIService", "api"), WEB], WAIT, "api, web (web), (api)"),
        ([WEB, doc("APIService", "api"), widget("w")], WAIT, "web (web), api (api), w (w)"),
        ([HOOK, widget("w"), WEB, CONFIG, CRD], STAGES, "crd, config, w web, hook (hook w web config crd)"),
        (
            [CONFIG, doc("cm", "other"), doc("ConfigMap", "config")],
            STAGES,
            "config other, config (config other config)",
        ),
        ([WEB, doc("Job", "job", spec={"ttlSecondsAfterFinished": 0})], STAGES, "web job (job web)"),
        ([doc("Namespace", "w", apiVersion="a.k8s.io/v1"), CONFIG], STAGES, "config, w (w config)"),
        ([WEB, widget("w"), CONFIG, HOOK], REMOVAL, "hook (hook), w (w), web (web), config (config)"),
    ],
)
def test_order(documents, params, expected):
    assert planned(documents, params) == expected


@pytest.mark.parametrize(
    ("documents", "written", "removed"),
    [
        ([WEB, doc("Job", "job", -1)], "job (job)!, web (web)", "web, job"),
        ([doc("Job", "job", 10), doc("Pod", "pod", 9)], "pod (pod)!, job (job)", "job, pod"),
        ([WEB, doc("Job", "job", -1, annotation="argocd.argoproj.io/sync-wave")], "job (job)!, web (web)", "web, job"),
        ([doc("cm", "config", 1), WEB], "web (web)!, config (config)", "config, web"),
        ([SPACE, WEB, doc("Job", "job", -1, "space")], "space, job (space job)!, web (web)", "web, job, space"),
        ([SPACE, doc("Job", "job", -1, "elsewhere")], "job (job)!, space (space)", "space, job"),
        ([CRD, WEB, widget("w", -2)], "crd, w (crd w)!, web (web)", "web, w, crd"),
        ([CRD, widget("w"), doc("Job", "job", -1)], "job (job)!, crd, w (crd w)", "w, crd, job"),
        ([doc("pvc", "claim", -1), WEB], "claim!, web (web), (claim)", "web, claim"),
    ],
)
def test_waves(documents, written, removed):
    assert planned(documents, STAGES) == written
    assert planned(documents, REMOVAL) == ", ".join(f"{name} ({name})" for name in removed.split(", "))


def test_our_annotation_beats_argo_cds():
    job = doc("Job", "job", 1)
    job["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"] = "-1"
    assert planned([job, WEB], STAGES) == "web (web)!, job (job)"


def test_the_contexts_namespace_exists_before_the_first_wave():
    assert planned([SPACE, doc("Job", "job", -1)], STAGES, default_namespace="space") == "space, job (space job)"


def test_the_namespace_of_a_sets_record_goes_first_and_alone():
    params = {"prune": {"name": "set", "namespace": "space"}, "resource_definition": [WEB]}
    assert planned([doc("ns", "other"), doc("ns", "space", 5)], params).startswith("space, other")


@pytest.mark.parametrize(
    ("documents", "params", "expected"),
    [
        ([SPACE, WEB, CONFIG, JOB], {}, "space, config, web job"),
        ([SPACE, WEB, CONFIG], WAIT, "space (space), config, web (web), (config)"),
        ([SPACE, doc("Deployment", "web", -1), CONFIG], STAGES, "config, web (web)!, space, (space config)"),
    ],
)
def test_what_a_document_needs_moves_up(documents, params, expected):
    assert planned(documents, params, needs={1: [2]}) == expected


DOCUMENTS = st.builds(
    doc,
    st.sampled_from(["Namespace", "pvc", "APIService", "ConfigMap", "Deployment", "Job"]),
    st.sampled_from("ab"),
    st.integers(-1, 1),
    st.sampled_from("ab"),
)


@given(st.lists(DOCUMENTS, max_size=8), st.sampled_from([WAIT, STAGES, REMOVAL]))
def test_each_document_is_written_once_and_then_awaited_once(documents, params):
    kinds = {
        kind: [n for n, one in enumerate(documents) if one["kind"] == kind] for kind in ("Deployment", "ConfigMap")
    }
    written, awaited = [], []
    for batch in plan(documents, TaskOptions.of(params), needs=dict.fromkeys(kinds["Deployment"], kinds["ConfigMap"])):
        written += batch.written
        awaited += batch.awaited
        assert set(awaited) <= set(written)
    assert sorted(written) == sorted(awaited) == list(range(len(documents)))
    assert all(written.index(one) < written.index(other) for one in kinds["ConfigMap"] for other in kinds["Deployment"])
