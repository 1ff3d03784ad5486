import copy

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.modules.kubeconfig import Edits

OLD = {"name": "a", "user": {"token": "t", "exec": {"command": "c", "args": ["1", "2"]}}, "note": "mine"}
GIVEN = {"name": "a", "user": {"exec": {"args": ["3"]}}}
MERGED = {**OLD, "user": {"token": "t", "exec": {"command": "c", "args": ["3"]}}}
OTHER = {"name": "b", "user": {}}


def edited(config, params):
    return Edits.of({"path": "config", **params}).applied_to(config)


@pytest.mark.parametrize(
    ("behavior", "existing", "new"),
    [
        (None, [MERGED], [GIVEN]),
        ("merge", [MERGED], [GIVEN]),
        ("replace", [GIVEN], [GIVEN]),
        ("keep", [OLD], [GIVEN]),
        ("remove", [], []),
    ],
)
def test_behaviors(behavior, existing, new):
    changes = {"users": [{**GIVEN, "behavior": behavior}]}
    config = copy.deepcopy({"users": [OLD, OTHER]})
    once = edited(config, changes)
    assert once["users"] == [*existing, OTHER]
    assert edited(once, changes) == once
    assert edited({"users": [OTHER]}, changes)["users"] == [OTHER, *new]
    assert config == {"users": [OLD, OTHER]}


@pytest.mark.parametrize(
    ("item", "text"),
    [
        ({"user": {"token": "t"}}, "An item of users has no name"),
        ({"name": "", "behavior": "remove"}, "An item of users has no name"),
        ({"name": "a", "behavior": "delete"}, "must be one of merge, replace, keep, remove, not delete"),
        ({"name": "a", "behaviour": "remove"}, "The user a has the key behaviour. Write it as behavior"),
    ],
)
def test_an_edit_that_would_be_ignored_is_refused(item, text):
    with pytest.raises(CoreException, match=text):
        edited({}, {"users": [item]})


def test_nameless_entries_are_kept():
    assert edited({"users": [{"user": {}}]}, {"users": [OTHER]})["users"] == [{"user": {}}, OTHER]


def test_a_name_of_digits_matches_as_a_number_too():
    assert edited({"users": [{"name": "7"}]}, {"users": [{"name": 7, "behavior": "remove"}]})["users"] == []


def test_preferences_and_current_context_change_only_when_given():
    config = {"preferences": {"colors": True}, "current-context": "a"}
    assert config.items() <= edited(config, {"preferences": {}, "current_context": None}).items()
    changed = edited(config, {"preferences": {"x": 1}, "current_context": "b"})
    assert (changed["preferences"], changed["current-context"]) == ({"x": 1}, "b")


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        ("cluster", {"certificate-authority-data": "b2xk"}, {"certificate-authority": "/ca"}),
        ("cluster", {"certificate-authority": "/ca"}, {"insecure-skip-tls-verify": True}),
        ("cluster", {"insecure-skip-tls-verify": True}, {"certificate-authority-data": "bmV3"}),
        ("user", {"client-certificate": "/c"}, {"client-certificate-data": "bmV3"}),
        ("user", {"client-key-data": "b2xk"}, {"client-key": "/k"}),
        ("user", {"username": "u", "password": "p"}, {"token": "t"}),
        ("user", {"tokenFile": "/t"}, {"username": "u", "password": "p"}),
        ("user", {"auth-provider": {"name": "gcp"}}, {"exec": {"command": "c"}}),
    ],
)
def test_a_new_key_removes_those_that_it_rules_out(kind, old, new):
    config = {f"{kind}s": [{"name": "a", kind: {**old, "other": "kept"}}]}
    changed = edited(config, {f"{kind}s": [{"name": "a", kind: new}]})
    assert changed[f"{kind}s"][0][kind] == {**new, "other": "kept"}


@pytest.mark.parametrize("new", [{"insecure-skip-tls-verify": False}, {"certificate-authority": ""}])
def test_a_key_that_is_off_or_empty_rules_nothing_out(new):
    old = {"certificate-authority-data": "b2xk"}
    changed = edited({"clusters": [{"name": "a", "cluster": old}]}, {"clusters": [{"name": "a", "cluster": new}]})
    assert changed["clusters"][0]["cluster"] == {**old, **new}
