import subprocess

from devel import programs
from tests.integration.modules.helm.helpers import changes, mainly_helm_3, write_plugin
from tests.support.playbook import CHECK, FAILS, task, warnings_of


def plugin(**options):
    return task("helm_plugin", **options)


def versions(result):
    return {row["name"]: row["version"] for row in result["plugin_list"]}


def test_the_life_of_a_local_plugin(play, major, tmp_path):
    write_plugin(tmp_path / "hello", "hello", "1.0.0", description="one line\nand another")
    write_plugin(tmp_path / "renamed", "hello", "1.0.0")
    write_plugin(tmp_path / "new/hello", "hello", "2.0.0")
    install, raise_version = plugin(plugin_path="./hello"), plugin(plugin_path="./new/hello", plugin_version="2.0.0")
    remove = plugin(plugin_name="hello", state="absent")
    steps = [
        (install | CHECK, True),
        (plugin(plugin_path="./hello", verify=False), True),
        (install | CHECK, False),
        (install, False),
        (plugin(plugin_path="./renamed"), False),
        (task("helm_plugin_info"), False),
        (raise_version | CHECK, True),
        (raise_version, True),
        (raise_version, False),
        (remove | CHECK, True),
        (task("helm_plugin_info", plugin_name="hello"), False),
        (task("helm_plugin_info", plugin_name="other"), False),
        (remove, True),
        (remove, False),
        (plugin(plugin_name="hello", state="latest"), False),
    ]
    results = play(*(step for step, _ in steps))
    assert changes(results) == [changed for _, changed in steps]
    assert ("verify parameter requires helm >= 4.0.0" in warnings_of(results[1])) == (major == "3")
    assert (results[3]["msg"], results[3]["rc"]) == ("Plugin already exists", 1)
    assert [versions(results[index]) for index in (5, 10, 11)] == [{"hello": "1.0.0"}, {"hello": "2.0.0"}, {}]
    assert ("description" if major == "3" else "apiversion") in results[5]["plugin_list"][0]
    assert results[-1]["msg"] == "Plugin not found"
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
    assert changes([first, same, raised]) == [True, False, True]
    assert (versions(kept), versions(listed)) == ({"hello": "1.0.0"}, {"hello": "2.0.0"})
    _, _, updated = play(
        plugin(plugin_name="hello", state="absent"), at(None), plugin(plugin_name="hello", state="latest")
    )
    assert (updated["changed"], updated["msg"]) == (True, "Plugin updated successfully")
