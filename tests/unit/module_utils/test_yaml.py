import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils import _yaml
from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from tests.support.strategies import mappings


@given(mappings, st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.sampled_from(["\n", "\r\n"]))
def test_any_saved_form_reads_the_same(data, encoding, newline):
    for name, text in (("f.yml", yaml.safe_dump(data)), ("f.json", json.dumps(data, indent="\t"))):
        assert _yaml.load_all(text.replace("\n", newline).encode(encoding), name) == [data]


@given(st.text())
def test_any_text_survives_as_json(text):
    assert _yaml.load_all(json.dumps({"a": text}), "definition") == [{"a": text}]


def test_aliases_become_copies_and_keys_text():
    (loaded,) = _yaml.load_all("base: &b {1: a, true: b}\nsame: *b\nmore: {<<: *b, c: 1:30}", "f")
    assert loaded["more"] == {"1": "a", "true": "b", "c": "1:30"} and loaded["same"] is not loaded["base"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("a: !!binary aGk=", "no form in JSON"), ("a: !!python/name:os.system", "could not determine a constructor")],
)
def test_tags_beyond_json_are_refused(text, complaint):
    with pytest.raises(CoreException, match=complaint):
        _yaml.load_all(text, "f")
