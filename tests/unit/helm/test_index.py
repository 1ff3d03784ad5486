import json

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart import index

YAML = """\
apiVersion: v1
entries:
  empty: []
  web:
  - annotations:
      changes: |
        - digest: not this
          version: 9.9.9
      version: 8.8.8
    dependencies:
    - name: db
      version: 7.7.7
    description: 'text that goes on

      version: 6.6.6'
    digest: aa
    urls:
    - https://example.test/web-1.10.tgz
    - https://mirror.test/web-1.10.tgz
    version: "1.10"
  - digest: bb
    urls:
    - web-1.0.0+b.tgz
    version: 1.0.0+b
  web-2:
  - urls:
    - oci://example.test/web-2:v2.0.0
    version: v2.0.0
generated: "2025-01-01T00:00:00Z"
serverInfo:
  contextPath: /
"""
EXPECTED = {
    "empty": [],
    "web": [("1.10", "https://example.test/web-1.10.tgz", "aa"), ("1.0.0+b", "web-1.0.0+b.tgz", "bb")],
    "web-2": [("v2.0.0", "oci://example.test/web-2:v2.0.0", "")],
}


def test_the_layout_that_helm_writes():
    assert index.parse(YAML) == EXPECTED


def test_json():
    entries = {
        name: [{"version": version, "urls": [url], "digest": digest} for version, url, digest in rows]
        for name, rows in EXPECTED.items()
    }
    assert index.parse(json.dumps({"entries": entries})) == EXPECTED


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("version: 1.0.0+b", "version: *alias"),
        ("version: 1.0.0+b", "version: 1.0.0 # old"),
        ("    urls:\n    - web-1.0.0+b.tgz\n", "    urls: [web.tgz]\n"),
        ("- web-1.0.0+b.tgz\n", "- web\n      folded.tgz\n"),
        ("\n", "\r\n"),
        ("\n  ", "\n    "),
        ("entries:", "<html>"),
    ],
)
def test_a_chart_with_a_version_that_cannot_be_read_is_left_to_helm(old, new):
    assert not index.parse(YAML.replace(old, new)).get("web")


EARLIER, NOW = "Wed, 01 Jan 2025 00:00:00 GMT", "Wed, 01 Jan 2025 00:00:01 GMT"


@pytest.mark.parametrize(
    ("modified", "tag", "expected"),
    [
        (EARLIER, None, {"If-Modified-Since": EARLIER}),
        (EARLIER, "a", {"If-None-Match": "a"}),
        (None, "a", {"If-None-Match": "a"}),
        (NOW, "a", {}),
        (None, None, {}),
    ],
)
def test_only_a_sure_sign_is_used_to_ask_for_changes(modified, tag, expected):
    assert index._conditions({"Date": NOW, "Last-Modified": modified, "ETag": tag}) == expected
