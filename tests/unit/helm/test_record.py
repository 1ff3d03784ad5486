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
    ("value", "rolled_back_to", "expected"),
    [
        ("v1.3.abc.none", None, record.Record("abc", "none")),
        ("v1.3.none.abc", None, record.Record(record.PUBLISHED, "abc")),
        ("v1.1.abc.none", 1, record.Record("abc", "none")),
        ("v1.3.47a04aa49799d0994f2abef4.none", None, record.Record("47a04aa49799d09", "none")),
        ("v2.3.abc.none.def", None, record.Record("abc", "none", "def")),
        ("v2.3.abc.none.none.old", None, record.Record("abc", "none", has_old_defaults=True)),
        ("v1.2.abc.none", None, None),
        ("v3.3.abc.none", None, None),
        ("", None, None),
    ],
)
def test_only_a_known_format_that_describes_the_revision_is_read(value, rolled_back_to, expected):
    labels = {"kubernetes.core/inputs": value}
    release = SimpleNamespace(revision=3, labels=labels, description="", rolled_back_to=rolled_back_to)
    assert record.read_record(None, release) == expected


def test_the_longest_label_is_one_that_kubernetes_takes():
    label = record.Record(*[record.short("a" * 64)] * 3, has_old_defaults=True).label(99_999_999)
    assert len(label.partition("=")[2]) == 63
