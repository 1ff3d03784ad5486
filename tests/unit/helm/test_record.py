from types import SimpleNamespace

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart.content import ChartContent
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release import record


def chart(chart_yaml=b"name: a\nversion: 1.0.0\n", subchart_template=b"x", **files):
    subchart = ChartContent({"Chart.yaml": b"name: b", "templates/a.yaml": subchart_template}, [])
    return ChartContent({"Chart.yaml": chart_yaml, **files}, [subchart])


def test_the_digest_of_a_chart_stays_that_of_format_v1():
    assert record.chart_digest(chart()) == "47a04aa49799d0994f2abef4"


def test_the_digest_of_a_post_renderer_stays_that_of_format_v1(tmp_path):
    (tmp_path / "overlay").mkdir()
    (tmp_path / "overlay/patch.yaml").write_text("a: 1")
    (tmp_path / "overlay/loop").symlink_to(".")
    (tmp_path / "run").write_text("cat")
    files = record.input_files(str(tmp_path / "run"), [f"{tmp_path}/overlay/"])
    assert record.files_digest(files) == "2762c5cc90384125a35c72e8"


def test_a_subchart_counts():
    assert record.chart_digest(chart(subchart_template=b"y")) != record.chart_digest(chart())


@pytest.mark.parametrize(
    "same", [chart(b"# ours\r\n{version: '1.0.0', name: a, keywords: []}"), chart(**{"Chart.lock": b"generated: now"})]
)
def test_what_helm_writes_anew_does_not_count(same):
    assert record.chart_digest(same) == record.chart_digest(chart())


@pytest.mark.parametrize(
    ("value", "expected"),
    [("v1.3.abc.none", record.Record("abc", "none")), ("v1.2.abc.none", None), ("v2.3.abc.none", None), ("", None)],
)
def test_only_a_known_format_for_the_current_revision_is_read(value, expected):
    assert record.stored_record(SimpleNamespace(revision=3, labels={"kubernetes.core/inputs": value})) == expected
