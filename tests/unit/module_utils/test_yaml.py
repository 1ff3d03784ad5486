import json
import time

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


def test_depth_at_the_limit_is_accepted():
    assert _yaml.load_all("[" * 128 + "]" * 128, "f") == _yaml.load_all("[" * 128 + "]" * 128, "f.json")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[" * 129 + "]" * 129, "deeper than the limit"),
        ("[" * 1_000_000, "nesting"),
        ("".join(f"- &a{n} [{f'*a{n - 1}' if n else ''}]\n" for n in range(200)), "deeper than the limit"),
        ("- &a0 x\n" + "".join(f"- &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 11)), "aliases expand"),
        ("- &a " + "x" * 2**20 + "\n" + "- *a\n" * 40, "aliases expand"),
        ("&a [*a]", "refers to no complete value"),
        ("#" * (2**25 + 1), "larger than the limit"),
        ("a: !!binary aGk=", "no form in JSON"),
        ("a: !!python/name:os.system", "could not determine a constructor"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_are_quick(text, complaint):
    started = time.process_time()
    with pytest.raises(CoreException, match=complaint):
        _yaml.load_all(text, "f")
    assert time.process_time() - started < 2
