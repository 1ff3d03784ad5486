import subprocess

import pytest

from devel import programs
from tests.support.playbook import FAILS, task


def lookup(arguments):
    return task("ansible.builtin.set_fact", built=f"{{{{ query('kubernetes.core.kustomize', {arguments}) }}}}")


def built(result):
    (text,) = result["ansible_facts"]["built"]
    return text


@pytest.fixture
def kustomize():
    return programs.kustomize() / "kustomize"


def test_both_programs(play, tmp_path, kustomize):
    (tmp_path / "-base").mkdir()
    (tmp_path / "-base/kustomization.yaml").write_text("configMapGenerator: [{name: c, literals: [a=é]}]", "utf-8")
    (tmp_path / "kustomize-v5").symlink_to(kustomize)
    expected = subprocess.check_output([kustomize, "build", tmp_path / "-base"], encoding="utf-8")
    *results, empty, missing, other, malformed = play(
        lookup("dir='-base'"),
        lookup(f"dir='-base', opt_dirs='{kustomize.parent}'"),
        lookup("dir='-base', binary_path='./kustomize-v5'"),
        lookup("dir='home'") | FAILS,
        lookup("binary_path='/nonexistent/kubectl'") | FAILS,
        lookup("binary_path='/bin/true'") | FAILS,
        lookup("environment='A=1 B'") | FAILS,
    )
    assert [built(result) for result in results] == [expected] * 3
    assert "kustomize command failed. exit code: 1, error: " in empty["msg"]
    assert "unable to find one of 'kustomization.yaml'" in empty["msg"]
    assert "No such file or directory: '/nonexistent/kubectl'" in missing["msg"]
    assert "unexpected tool provided as parameter /bin/true, expected one of kustomize, kubectl." in other["msg"]
    assert "environment should be dict or string" in malformed["msg"]


def test_helm_and_environment(play, tmp_path, kustomize):
    chart = tmp_path / "app/charts/demo"
    (chart / "templates").mkdir(parents=True)
    (chart / "Chart.yaml").write_text("{apiVersion: v2, name: demo, version: 1.0.0}")
    (chart / "values.yaml").write_text("{}")
    (chart / "templates/c.yaml").write_text("{apiVersion: v1, kind: ConfigMap, metadata: {name: from-chart}}")
    (tmp_path / "app/kustomization.yaml").write_text("helmCharts: [{name: demo, releaseName: demo}]")
    common, helm = f"dir='app', binary_path='{kustomize}'", programs.helm("3")
    by_mapping, by_text, disabled = play(
        lookup(f"{common}, enable_helm=true, environment={{'PATH': '{helm}', 'N': 1}}"),
        lookup(f"{common}, enable_helm='yes', environment='A=b=c  PATH={helm}'"),
        lookup(f"{common}, enable_helm='False', environment='PATH={helm}'") | FAILS,
    )
    assert "name: from-chart" in built(by_mapping)
    assert built(by_text) == built(by_mapping)
    assert "--enable-helm" in disabled["msg"]
