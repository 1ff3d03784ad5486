import subprocess

from devel import programs
from tests.integration.helm.helpers import changes, mainly_helm_3, write_plugin
from tests.support.playbook import CHECK, FAILS, task, warnings_of


def plugin(**options):
    return task("helm_plugin", **options)


def versions(result):
    return {row["name"]: row["version"] for row in result["plugin_list"]}


def test_the_life_of_a_local_plugin(run, major, tmp_path):
    write_plugin(tmp_path / "hello", "hello", "1.0.0", description="one line\nand another")
    write_plugin(tmp_path / "renamed", "hello", "1.0.0")
    write_plugin(tmp_path / "new/hello", "hello", "2.0.0")
    install, raise_version = plugin(plugin_path="./hello"), plugin(plugin_path="./new/hello", plugin_version="2.0.0")
    remove = plugin(plugin_name="hello", state="absent")
    ran = run(
        install_checked=install | CHECK,
        install=plugin(plugin_path="./hello", verify=False),
        again_checked=install | CHECK,
        again=install,
        from_other_directory=plugin(plugin_path="./renamed"),
        listed=task("helm_plugin_info"),
        raise_checked=raise_version | CHECK,
        raised=raise_version,
        raised_again=raise_version,
        remove_checked=remove | CHECK,
        listed_by_name=task("helm_plugin_info", plugin_name="hello"),
        listed_by_other_name=task("helm_plugin_info", plugin_name="other"),
        remove=remove,
        remove_again=remove,
        update_missing=plugin(plugin_name="hello", state="latest") | FAILS,
        update_unverified=plugin(plugin_name="hello", state="latest", keyring="keys.gpg") | FAILS,
    )
    assert changes(ran) == {"install_checked", "install", "raise_checked", "raised", "remove_checked", "remove"}
    assert ("verify parameter requires helm >= 4.0.0" in warnings_of(ran.install)) == (major == "3")
    assert (ran.again["msg"], ran.again["rc"]) == ("Plugin already exists", 1)
    assert versions(ran.listed) == {"hello": "1.0.0"}
    assert versions(ran.listed_by_name) == {"hello": "2.0.0"}
    assert versions(ran.listed_by_other_name) == {}
    assert ("description" if major == "3" else "apiversion") in ran.listed["plugin_list"][0]
    assert ran.update_missing["msg"] == "Plugin not found"
    assert "cannot verify an update" in ran.update_unverified["msg"]
    assert (tmp_path / "hello/plugin.yaml").exists()


@mainly_helm_3
def test_a_plugin_from_git_survives_a_failed_change_of_version(play, tmp_path, unavailable):
    if reason := programs.from_debian({"git": "git"}):
        unavailable(reason)
    source = tmp_path / "helm-hello.git"

    def git(*arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
        subprocess.run(["git", "-C", source, *identity, *arguments], check=True, capture_output=True)

    for version in ("1.0.0", "2.0.0"):
        write_plugin(source, "hello", version)
        for arguments in (["init"], ["add", "."], ["commit", "-m", version], ["tag", f"v{version}"]):
            git(*arguments)

    def at(version):
        return plugin(plugin_path=f"file://{source}", plugin_version=version, verify=False)

    first, same, _, kept, raised, listed = play(
        at("v1.0.0"),
        at("1.0.0") | CHECK,
        at("v9.0.0") | FAILS,
        task("helm_plugin_info"),
        at("v2.0.0"),
        task("helm_plugin_info"),
    )
    assert (first["changed"], same["changed"], raised["changed"]) == (True, False, True)
    assert (versions(kept), versions(listed)) == ({"hello": "1.0.0"}, {"hello": "2.0.0"})
    _, _, updated = play(
        plugin(plugin_name="hello", state="absent"), at(None), plugin(plugin_name="hello", state="latest")
    )
    assert (updated["changed"], updated["msg"]) == (True, "Plugin updated successfully")
