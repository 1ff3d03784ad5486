import copy

from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._objects.merging.three_way import annotated, patch_between
from ansible_collections.kubernetes.core.plugins.module_utils._objects.merging.three_way import applied as applied_here
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import same
from tests.support.objects import container, pod
from tests.support.strategies import keys, mappings, values

named = st.lists(st.fixed_dictionaries({"name": keys, "value": st.sampled_from("12")}), max_size=4)


def merge_patch(target, patch):
    """RFC 7386."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        merged[key] = merge_patch(merged.get(key), value)
    return {key: value for key, value in merged.items() if value is not None}


def apply_patch(document, live):
    return patch_between(live, applied_here(document, live))


def applied(document, live):
    return merge_patch(live, apply_patch(document, live))


def widget(spec):
    return {"kind": "Widget", "metadata": {"name": "w"}, "spec": spec}


@given(mappings, mappings, mappings)
def test_applying_twice_equals_applying_once(first, drift, second):
    live = merge_patch(annotated(widget(first)), {"spec": drift})
    untouched = copy.deepcopy(live)
    assert apply_patch(widget(second), applied(widget(second), live)) == {}
    assert live == untouched


@given(mappings, mappings, values)
def test_result_is_the_document_plus_other_writers_fields(first, second, theirs):
    live = annotated(widget(first))
    live["spec"] = {**live["spec"], "theirs": theirs}
    assert same(applied(widget(second), live)["spec"], {**second, "theirs": theirs})


@given(named, named)
def test_keyed_lists_keep_duplicates_and_other_writers_items(first, second):
    theirs = {"name": "theirs", "value": "1"}
    live = annotated(pod("p", container(env=first)))
    live["spec"] = pod("p", container(env=[theirs, *first]))["spec"]
    env = applied(pod("p", container(env=second)), live)["spec"]["containers"][0]["env"]
    env.remove(theirs)
    assert env == second


def test_without_an_annotation_nothing_is_removed():
    assert applied(widget({"a": 1}), widget({"b": 2}))["spec"] == {"a": 1, "b": 2}


def test_cron_job_containers_are_keyed():
    def cron_job(*containers):
        return {"kind": "CronJob", "spec": {"jobTemplate": {"spec": {"template": pod("p", *containers)}}}}

    live = {**annotated(cron_job(container())), "spec": cron_job(container(), container("mesh"))["spec"]}
    assert apply_patch(cron_job(container()), live) == {}


def test_field_that_was_applied_as_null_was_never_ours():
    live = {**annotated(widget({"selector": None})), "spec": {"selector": {"a": "b"}}}
    assert applied(widget({}), live)["spec"] == {"selector": {"a": "b"}}
