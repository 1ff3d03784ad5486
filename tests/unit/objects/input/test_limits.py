import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._objects.input import yaml_io, yaml_values
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException

BOMB = "- &a0 x\n" + "".join(f"- &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 11))
HARMLESS = "kind: ConfigMap\ndata:\n" + "  key: a && b *\n" * 20 + "---\n"


def test_depth_at_the_limit_is_accepted():
    assert yaml_io.load_all("[" * 128 + "]" * 128, "f") == yaml_io.load_all("- " * 127 + "[]", "f")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[" * 129 + "]" * 129, "deeper than the limit"),
        ("[" * 900_000, "deeper than the limit"),
        ("[" + "1," * 4_000_000 + "1]", "more keys and values than the limit of 1,000,000"),
        ("[" + '"",' * 10_000_000 + "1]", "more keys and values than the limit of 1,000,000"),
        ("".join(f"- &a{n} [{f'*a{n - 1}' if n else ''}]\n" for n in range(200)), "deeper than the limit"),
        (BOMB, "aliases expand"),
        ("- &a " + "x" * 2**20 + "\n" + "- *a\n" * 40, "aliases expand"),
        ("&a [*a]", "refers to no complete value"),
        ("#" * (2**25 + 1), "larger than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_are_quick(text, complaint):
    started = time.process_time()
    with pytest.raises(CoreException, match=complaint):
        yaml_io.load_all(text, "f")
    assert time.process_time() - started < 2


@pytest.mark.parametrize(
    ("last", "complaint", "line"),
    [(BOMB, "aliases expand", 8), ("- " * 200, "nesting", 1), ("[" * 20_000, "nesting", 1)],
    ids=["aliases", "block", "flow"],
)
def test_the_last_document_of_a_file_is_refused_with_its_line(last, complaint, line):
    before = HARMLESS * 1000
    line += before.count("\n")
    with pytest.raises(CoreException, match=rf"{complaint}.*\(line {line},"):
        yaml_io.load_all(before + last, "f")


@pytest.mark.parametrize("directives", ["", "...\n%TAG !t! tag:yaml.org,2002:\n"])
def test_a_large_file_with_aliases_below_the_limit_is_read_whole(directives):
    text = f"big: {'x' * 2**20}\n{directives}---\n[&a {'!t!str' if directives else '!!str'} 1, *a]\n---\nlast\n"
    assert yaml_io.load_all(text, "f")[1:] == [["1", "1"], "last"]


@pytest.mark.parametrize(
    ("start", "item"), [("", "- 1\n"), ("[", "1,"), ("- &a 1\n", "- *a\n")], ids=["block", "flow", "aliases"]
)
def test_the_limit_on_values_is_exact(monkeypatch, start, item):
    monkeypatch.setattr(yaml_values, "MAX_VALUES", 100)
    # The list itself is a value. The comment keeps the flow style from being read as JSON.
    fits = 99 - start.count("1")
    texts = [f"#\n{start}{item * count}{']' * start.count('[')}" for count in (fits, fits + 1)]
    assert yaml_io.load_all(texts[0], "f") == [[1] * 99]
    with pytest.raises(CoreException, match="the limit"):
        yaml_io.load_all(texts[1], "f")


@pytest.mark.parametrize("digits", ["9" * 5000, "0x" + "f" * 5000], ids=["decimal", "hexadecimal"])
def test_an_endless_number_is_text(digits):
    assert yaml_io.load_all(f"a: {digits}", "f") == [{"a": digits}]


@given(st.text('"\\[]{},:aé'))
def test_json_nesting_counts_brackets_but_not_text(text):
    def nested(depth):
        return f"{{{json.dumps(text)}:" * depth + json.dumps(text) + "}" * depth

    assert yaml_io.load_all(nested(128), "f") == [json.loads(nested(128))]
    with pytest.raises(CoreException, match="deeper than the limit"):
        yaml_io.load_all(nested(129), "f")
