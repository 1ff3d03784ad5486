import pytest
import yaml

from tests.integration.helm.helpers import (
    changes,
    config_map,
    mainly_helm_3,
    mainly_helm_4,
    snapshot,
    write_chart,
)
from tests.support.playbook import CHECK, FAILS, task


@pytest.fixture
def pull(repository):
    defaults = {"chart_ref": "demo", "repo_url": repository.url, "destination": "new/dl"}
    return lambda **options: task("helm_pull", **{**defaults, **options})


def test_an_unpacked_chart_follows_its_version(run, pull, tmp_path):
    old, new = (pull(chart_version=version, untar_chart=True) for version in ("1.0.0", "1.1.0"))
    ran = run(old=old, new=new, again=new, by_range=pull(chart_version="~1.1", untar_chart=True))
    assert changes(ran) == {"old", "new"}
    assert ran.again["msg"] == "Chart demo version 1.1.0 already exists in destination directory"
    assert (ran.again["command"], ran.again["rc"]) == ("", 0)
    assert yaml.safe_load((tmp_path / "new/dl/demo/Chart.yaml").read_text())["version"] == "1.1.0"
    assert [path.name for path in (tmp_path / "new/dl").iterdir()] == ["demo"]
    assert not list(tmp_path.glob(".helm*"))


def test_an_archive_is_pulled_once(run, pull, repository, published, tmp_path):
    repository.password = "-two words"
    login = {"username": "bob", "password": repository.password}
    exact = pull(chart_version="2.0.0", **login)
    ran = run(
        checked=pull(destination="never", **login) | CHECK,
        refused=pull(destination="never") | FAILS,
        first=exact,
        again=exact,
        again_checked=exact | CHECK,
        newest=pull(**login),
        forced=pull(force=True, **login),
    )
    assert changes(ran) == {"checked", "first", "forced"}
    assert ran.checked["command"].endswith(
        f"--repo {repository.url} --username bob --password ******** --destination never"
    )
    assert (ran.refused["msg"], ran.refused["rc"]) == ("Failure when executing Helm command.", 1)
    assert "401" in ran.refused["stderr"]
    assert not (tmp_path / "never").exists()
    assert snapshot(tmp_path / "new/dl") == {"demo-v2.0.0.tgz": (published / "demo-v2.0.0.tgz").read_bytes()}


@mainly_helm_3
def test_only_force_and_a_whole_download_replace_other_content(play, pull, tmp_path):
    edited = write_chart(tmp_path / "new/dl/demo", {"mine.txt": "work"}, version="v2.0.0")
    before = snapshot(edited.parent)
    kept, _ = play(pull(untar_chart=True) | FAILS, pull(untar_chart=True, force=True, chart_version="9.9.9") | FAILS)
    assert "Set force=true to replace it" in kept["msg"]
    assert snapshot(edited.parent) == before
    assert play.one(pull(untar_chart=True, force=True))["changed"]
    assert sorted(snapshot(edited)) == ["Chart.yaml", "templates", "templates/main.yaml"]


@mainly_helm_4
def test_rendering(play, demo, helm, tmp_path):
    files = {
        "templates/other.yaml": config_map("-other", namespace=".Release.Namespace", a=".Values.a", b=".Values.b"),
        "crds/thing.yaml": "kind: CustomResourceDefinition",
    }
    write_chart(demo, files)
    (tmp_path / "v.yml").write_text("{a: file, b: file}")
    layers = {"values_files": ["v.yml"], "values": {"a": "task", "b": "task"}, "set_values": [{"value": "b=set"}]}
    selected, checked, written = play(
        task(
            "helm_template",
            name="r",
            chart_ref="demo",
            release_namespace="n",
            show_only="templates/other.yaml",
            **layers,
        ),
        task("helm_template", chart_ref="demo", output_dir="never") | CHECK,
        task("helm_template", chart_ref="demo", output_dir="out", include_crds=True),
    )
    assert (selected["changed"], checked["changed"], written["changed"]) == (True, True, True)
    assert selected["command"].startswith(f"{helm.path} template r demo ")
    assert selected["rc"] == 0
    assert yaml.safe_load(selected["stdout"])["data"] == {"namespace": "n", "a": "task", "b": "set"}
    assert checked["stdout"] == ""
    assert not (tmp_path / "never").exists()
    assert sorted(path.name for path in (tmp_path / "out").rglob("*.yaml")) == ["main.yaml", "other.yaml", "thing.yaml"]
