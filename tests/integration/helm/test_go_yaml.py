"""Our reading of a manifest against that of helm, on generated documents."""

import json
import random

from ansible_collections.kubernetes.core.plugins.module_utils._objects.input.yaml_io import load_as_go
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.data import same
from tests.integration.helm.helpers import write_chart

PIECES = ["0", "1", "7", "8", "0x", "0o", "0b", "0X", "_", ".", "e", "E", "-", "+", ":", "f", "y", "n", "o", "Mi"]
WORDS = ["yes", "No", "ON", "oFF", "y", "N", "~", "null", "Null", "2025-01-02", "22:30", "=", "'y'", '"1"', "!!str 1"]
STRUCTURES = [
    "{y: 1, 2: 2, 0x10: 3, off: 4}",
    "[&a 1, *a, &a 2, *a]",
    "[&base {a: 1, b: 1}, {<<: *base, b: 2}, {b: 2, <<: *base}, {<<: [{a: 3}, *base]}]",
    "[!!int '3', !!binary aGk=, !custom 5]",
    "|\n  two\n  lines\n",
]
PRINTS_FILES = "{{ range $path, $_ := .Files.Glob `in/*` }}# {{ $.Files.Get $path | fromYaml | toJson }}\n{{ end }}"


def test_values_are_read_as_helm_reads_them(helm, tmp_path):
    generator = random.Random(18)
    scalars = {"".join(generator.choices(PIECES, k=generator.randint(1, 5))) for _ in range(1500)}
    values = [*WORDS, *STRUCTURES, *sorted(text for text in scalars if text != "-" and not text.endswith(":"))]
    texts = [f"value: {value}\n" for value in values]
    files = {f"in/{number:04}": text for number, text in enumerate(texts)}
    output = helm("template", write_chart(tmp_path / "demo", {**files, "templates/main.yaml": PRINTS_FILES}))
    # Helm's own function holds every number as a float.
    by_helm = [json.loads(line[2:], parse_int=float) for line in output.splitlines() if line.startswith("# {")]
    ours = [json.loads(json.dumps(load_as_go(text, "a test")[0]), parse_int=float) for text in texts]
    assert len(by_helm) == len(texts)
    assert [(text, our, theirs) for text, our, theirs in zip(texts, ours, by_helm) if not same(our, theirs)] == []
