"""helm_repository, helm_registry_auth, and charts from behind a login."""

import yaml

from tests.integration.helm.helpers import UNSURE, changes, config_map, mainly_helm_4, snapshot, write_chart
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


@mainly_helm_4
def test_a_registrys_chart_that_prints_the_time_warns_only_where_the_reference_must(
    run, release, open_registry, helm, demo, tmp_path
):
    helm("package", write_chart(demo, {"templates/main.yaml": config_map(time="now")}), "--destination", tmp_path)
    helm("push", tmp_path / "demo-1.0.0.tgz", f"oci://{open_registry.host}/charts", "--plain-http")
    deploy = release(chart_ref=f"oci://{open_registry.host}/charts/demo", chart_version="1.0.0", plain_http=True)
    ran = run(install=deploy, again=deploy, checked=deploy | CHECK)
    assert changes(ran) == {"install"}
    assert warnings_of(ran.again) == ""
    assert len(ran.checked["warnings"]) == 1
    assert UNSURE in warnings_of(ran.checked)
