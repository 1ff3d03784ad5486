"""The files that count as a local chart's content are those that `helm package` packs."""

import random

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._helm.chart.content import read_chart
from ansible_collections.kubernetes.core.plugins.module_utils._helm.release.record import chart_digest
from tests.integration.helm.helpers import write_chart

PATHS = [
    *["a.txt", "b.txt", "ab.md", "x[1].txt", ".hidden", "Grüße.txt", "docs/a.txt", "docs/deep/b.md", "deep/docs"],
    *["templates/.swap", "templates/more/.kept", "charts/_skipped/a.txt", "charts/sub/a.txt", "charts/sub/docs/c.md"],
]
RULES = [
    *["*.txt", "/a.txt", "docs/", "docs", "/docs/*", "*/a.txt", "?.txt", "[a-b].txt", "[^a].txt", r"x\[1\].txt"],
    *["deep/", "docs/*/b.md", "charts/*/a.txt", ".hid*", "  b.txt  ", "# a.txt", "", "Gr??e.txt", "![^a]*", "[!a].txt"],
]


@pytest.mark.parametrize("major", ["3", "4"])
def test_a_directory_and_its_package_have_one_digest(helm, tmp_path):
    chart = write_chart(tmp_path / "demo", dict.fromkeys(PATHS, "\ufefftext"), appVersion=2, keywords=[])
    write_chart(chart / "charts/sub", {".helmignore": "*.md"})
    helm("package", write_chart(tmp_path / "packed"), "--destination", chart / "charts")
    (chart / "linked").symlink_to("docs")
    chance = random.Random(0)
    rules = chance.sample(RULES, len(RULES))
    for start in range(0, len(rules), 2):
        text = chance.choice(["", "\ufeff"]) + chance.choice(["\n", "\r\n"]).join(rules[start : start + 2])
        (chart / ".helmignore").write_bytes(text.encode())
        helm("package", chart, "--destination", tmp_path)
        directory, packaged = read_chart(str(chart)), read_chart(str(tmp_path / "demo-1.0.0.tgz"))
        assert sorted(dict(directory.all_files())) == sorted(dict(packaged.all_files())), text
        assert chart_digest(directory) == chart_digest(packaged), text
