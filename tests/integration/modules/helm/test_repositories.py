"""helm_repository, helm_registry_auth, and charts from behind a login."""

import yaml

from tests.integration.modules.helm.helpers import changes, mainly_helm_4, snapshot
from tests.support.playbook import CHECK, FAILS, task, warnings_of


@mainly_helm_4
def test_adding_and_removing_a_repository(play, repository):
    def entry(**options):
        return task("helm_repository", **{"name": "p", "url": repository.url + "//", **options})

    *results, clash, removed, gone = play(
        entry() | CHECK,
        entry(),
        entry(url=repository.url),
        entry(force_update=True),
        entry(state="absent") | CHECK,
        entry(url=f"{repository.url}/other") | FAILS,
        entry(state="absent"),
        entry(state="absent"),
    )
    assert changes([*results, removed, gone]) == [True, True, False, True, True, True, False]
    assert results[1]["command"].endswith(f"helm repo add p {repository.url}")
    assert (results[2]["repo_name"], results[2]["repo_url"]) == ("p", repository.url)
    assert clash["msg"] == "Repository already have a repository named p"


def test_passwords_arrive_unchanged_and_can_be_rotated(play, repository, spy, tmp_path):
    watched = spy()

    def entry(**options):
        return task("helm_repository", name="p", url=repository.url, binary_path=watched.path, **options)

    repository.password = "two words"
    assert play.one(entry(username="bob", password="two words"))["changed"]
    repository.password = r"a\b$HOME"
    rotated = entry(username="bob", password=repository.password)
    pull = task("helm_pull", chart_ref="p/demo", destination="dl")
    results = play(rotated | CHECK, rotated, rotated, pull, entry(), entry(pass_credentials=True))
    assert changes(results) == [True, True, False, True, False, True]
    (stored,) = yaml.safe_load((tmp_path / "home/.config/helm/repositories.yaml").read_text())["repositories"]
    assert (stored["password"], stored["pass_credentials_all"]) == (repository.password, True)
    assert not [call for call in watched.calls if "words" in call or "$HOME" in call]


def test_logging_in_and_out(play, registry, spy, tmp_path):
    watched = spy()
    common = {"host": registry.host, "binary_path": watched.path}
    login = task("helm_registry_auth", username="bob", password=registry.password, plain_http=True, **common)
    logout = task("helm_registry_auth", state="absent", **common)
    wrong = task("helm_registry_auth", username="bob", password="wrong", plain_http=True, **common)
    assert play.one(login | CHECK)["changed"]
    assert not snapshot(tmp_path / "home/.config")
    *results, refused = play(login, login, login | CHECK, logout | CHECK, logout, logout, wrong | FAILS)
    assert changes(results) == [True, False, False, True, True, False]
    assert "Login Succeeded" in results[0]["stdout"] + results[0]["stderr"]
    assert not any(map(warnings_of, results))
    assert "401" in refused["stderr"]
    assert registry.password not in " ".join(watched.calls)


@mainly_helm_4
def test_charts_from_a_registry(play, release, registry, helm, published, tmp_path):
    helm("registry", "login", registry.host, "--plain-http", "-u", "bob", "--password-stdin", stdin=registry.password)
    helm("push", published / "demo-1.0.0.tgz", f"oci://{registry.host}/charts", "--plain-http")
    chart = {"chart_ref": f"oci://{registry.host}/charts/demo", "chart_version": "1.0.0", "plain_http": True}
    pull = task("helm_pull", destination="dl", **chart)
    *results, rendered = play(
        release(**chart) | CHECK, release(**chart), release(**chart), pull, pull, task("helm_template", **chart)
    )
    assert changes(results) == [True, True, False, True, False]
    assert (tmp_path / "dl/demo-1.0.0.tgz").read_bytes() == (published / "demo-1.0.0.tgz").read_bytes()
    assert rendered["stdout"].startswith("---\n")
