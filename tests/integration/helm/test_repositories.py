"""helm_repository, helm_registry_auth, and charts from behind a login."""

import yaml

from tests.integration.helm.helpers import changes, mainly_helm_4, snapshot, through_ansible
from tests.support.playbook import CHECK, FAILS, task, warnings_of


@mainly_helm_4
def test_adding_and_removing_a_repository(run, repository):
    def entry(**options):
        return task("helm_repository", **{"name": "p", "url": repository.url + "//", **options})

    ran = run(
        add_checked=entry() | CHECK,
        add=entry(),
        again=entry(url=repository.url),
        forced=entry(force_update=True),
        remove_checked=entry(state="absent") | CHECK,
        other_url=entry(url=f"{repository.url}/other") | FAILS,
        remove=entry(state="absent"),
        remove_again=entry(state="absent"),
    )
    assert changes(ran) == {"add_checked", "add", "forced", "remove_checked", "remove"}
    assert ran.add["command"].endswith(f"helm repo add p {repository.url}")
    assert (ran.again["repo_name"], ran.again["repo_url"]) == ("p", repository.url)
    assert ran.other_url["msg"] == "Repository already have a repository named p"


def test_passwords_arrive_unchanged_and_can_be_rotated(run, play, repository, spy, tmp_path):
    watched = spy()

    def entry(**options):
        return task("helm_repository", name="p", url=repository.url, binary_path=watched.path, **options)

    repository.password = "two words"
    assert play.one(entry(username="bob", password="two words"))["changed"]
    repository.password = r"a\b$HOME"
    rotated = entry(username="bob", password=repository.password)
    pull = task("helm_pull", chart_ref="p/demo", destination="dl")
    ran = run(
        checked=rotated | CHECK,
        rotated=rotated,
        again=rotated,
        pull=pull,
        without_login=entry(),
        new_switch=entry(pass_credentials=True),
    )
    assert changes(ran) == {"checked", "rotated", "pull", "new_switch"}
    (stored,) = yaml.safe_load((tmp_path / "home/.config/helm/repositories.yaml").read_text())["repositories"]
    assert (stored["password"], stored["pass_credentials_all"]) == (repository.password, True)
    assert not [call for call in watched.calls if "words" in call or "$HOME" in call]


def test_logging_in_and_out(run, play, registry, spy, tmp_path):
    watched = spy()
    common = {"host": registry.host, "binary_path": watched.path}
    login = task("helm_registry_auth", username="bob", password=registry.password, plain_http=True, **common)
    logout = task("helm_registry_auth", state="absent", **common)
    wrong = task("helm_registry_auth", username="bob", password="wrong", plain_http=True, **common)
    assert play.one(login | CHECK)["changed"]
    assert not snapshot(tmp_path / "home/.config")
    ran = run(
        login=login,
        login_again=login,
        login_checked=login | CHECK,
        logout_checked=logout | CHECK,
        logout=logout,
        logout_again=logout,
        refused=wrong | FAILS,
    )
    assert changes(ran) == {"login", "logout_checked", "logout"}
    assert "Login Succeeded" in ran.login["stdout"] + ran.login["stderr"]
    assert not any(map(warnings_of, vars(ran).values()))
    assert "401" in ran.refused["stderr"]
    assert registry.password not in " ".join(watched.calls)


@mainly_helm_4
def test_charts_from_a_registry(run, release, registry, helm, published, tmp_path):
    helm("registry", "login", registry.host, "--plain-http", "-u", "bob", "--password-stdin", stdin=registry.password)
    helm("push", published / "demo-1.0.0.tgz", f"oci://{registry.host}/charts", "--plain-http")
    chart = {"chart_ref": f"oci://{registry.host}/charts/demo", "chart_version": "1.0.0", "plain_http": True}
    pull = task("helm_pull", destination="dl", **chart)
    ran = run(
        checked=release(**chart) | CHECK,
        install=release(**chart),
        again=release(**chart),
        pull=pull,
        pull_again=pull,
        rendered=task("helm_template", **chart),
    )
    assert changes(ran) == {"checked", "install", "pull", "rendered"}
    assert (tmp_path / "dl/demo-1.0.0.tgz").read_bytes() == (published / "demo-1.0.0.tgz").read_bytes()
    assert ran.rendered["stdout"].startswith("---\n")


@through_ansible
@mainly_helm_4
def test_check_mode_can_use_a_repository_that_the_play_would_add(run, release, repository, tmp_path):
    ran = run(
        unknown=release(chart_ref="p/demo") | CHECK | FAILS,
        add=task("helm_repository", name="p", url=repository.url) | CHECK,
        known=release(chart_ref="p/demo", update_repo_cache=True) | CHECK | {"diff": True},
    )
    assert "set check_mode: false on that task" in ran.unknown["msg"]
    assert "Create:" in ran.known["diff"]["prepared"]
    assert not snapshot(tmp_path / "home/.config")


def test_only_the_repository_of_the_chart_must_answer_an_update(run, release, repository, empty_repository, spy):
    watched = spy()
    index = empty_repository.directory / "index.yaml"
    index.write_bytes((repository.directory / "index.yaml").read_bytes())
    repository.password = "mark-right"
    with_login = repository.url.replace("//", "//bob:mark-right@")
    add = task("helm_repository", name="p", url=with_login, binary_path=watched.path)
    assert changes(run(p=add, again=add, dead=task("helm_repository", name="dead", url=empty_repository.url))) == {
        "p",
        "dead",
    }
    index.unlink()
    ran = run(
        unrelated=release(chart_ref="p/demo", update_repo_cache=True),
        needed=release(chart_ref="dead/demo", update_repo_cache=True) | FAILS,
    )
    assert 'Unable to get an update from the "dead"' in warnings_of(ran.unrelated)
    assert 'Unable to get an update from the "dead"' in ran.needed["msg"]
    assert "mark-" not in " ".join(watched.calls)
