import subprocess

import pytest

from devel import programs
from tests.support.playbook import FAILS, task


def lookup(arguments):
    return task("ansible.builtin.set_fact", built=f"{{{{ query('kubernetes.core.kustomize', {arguments}) }}}}")


def built(result):
    (text,) = result["ansible_facts"]["built"]
    return text


@pytest.fixture(scope="module")
def kustomize():
    return programs.kustomize() / "kustomize"


class TestBothPrograms:
    @pytest.fixture(scope="class")
    @classmethod
    def results(cls, stage, kustomize):
        base = stage.directory / "-base"
        base.mkdir()
        (base / "kustomization.yaml").write_text("configMapGenerator: [{name: c, literals: [a=é]}]", "utf-8")
        (stage.directory / "kustomize-v5").symlink_to(kustomize)
        return stage.run(
            {
                "kubectl": lookup("dir='-base'"),
                "opt_dirs": lookup(f"dir='-base', opt_dirs='{kustomize.parent}'"),
                "binary_path": lookup("dir='-base', binary_path='./kustomize-v5'"),
                "no kustomization": lookup("dir='home'") | FAILS,
                "missing program": lookup("binary_path='/nonexistent/kubectl'") | FAILS,
                "other program": lookup("binary_path='/bin/true'") | FAILS,
                "term": lookup("'-base'") | FAILS,
                "unknown keyword": lookup("directory='-base'") | FAILS,
                "empty dir": lookup("dir=''") | FAILS,
                "malformed environment": lookup("environment='A=1 B'") | FAILS,
            }
        )

    @pytest.mark.parametrize("name", ["kubectl", "opt_dirs", "binary_path"])
    def test_the_output_is_that_of_kustomize(self, results, stage, kustomize, name):
        expected = subprocess.check_output([kustomize, "build", stage.directory / "-base"], encoding="utf-8")
        assert built(results[name]) == expected

    @pytest.mark.parametrize(
        ("name", "text"),
        [
            ("no kustomization", "kustomize command failed. exit code: 1, error: "),
            ("no kustomization", "unable to find one of 'kustomization.yaml'"),
            ("missing program", "No such file or directory: '/nonexistent/kubectl'"),
            ("other program", "unexpected tool provided as parameter /bin/true, expected one of kustomize, kubectl."),
            ("term", "Give the directory as dir="),
            ("unknown keyword", "no keyword directory"),
            ("empty dir", "dir is empty"),
            ("malformed environment", "environment should be dict or string"),
        ],
    )
    def test_a_failure_names_its_cause(self, results, name, text):
        assert text in results[name]["msg"]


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
