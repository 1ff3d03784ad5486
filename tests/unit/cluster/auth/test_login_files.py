"""Each way of becoming another user shows in the state of a known plugin's files."""

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.login_files import LoginFiles


def login_files(home, command, **variables):
    return LoginFiles(command.split(), {"HOME": str(home), "PATH": str(home / "bin"), **variables}, [], str(home))


def write(home, name, text):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_text(text)
    (home / name).chmod(0o700)


def changes_state(home, files, name):
    write(home, name, "alice")
    before = files.settings_state(), files.caches_state()
    write(home, name, "carol")
    return (files.settings_state(), files.caches_state()) != before


@pytest.mark.parametrize(
    ("command", "variables", "name"),
    [
        ("aws eks get-token", {}, ".aws/credentials"),
        ("aws eks get-token", {}, ".aws/sso/cache/0123.json"),
        ("aws eks get-token", {}, "bin/aws"),
        ("aws eks get-token", {"AWS_SHARED_CREDENTIALS_FILE": "~/elsewhere"}, "elsewhere"),
        ("aws eks get-token", {"AWS_SHARED_CREDENTIALS_FILE": "$DIR/creds", "DIR": "~/team"}, "team/creds"),
        ("aws eks get-token", {"AWS_CONFIG_FILE": "${HOME}/config"}, "config"),
        ("/opt/aws-iam-authenticator token", {"AWS_CONFIG_FILE": "$HOME"}, "$HOME"),
        ("/opt/aws-iam-authenticator token", {}, ".aws/config"),
        ("gke-gcloud-auth-plugin", {}, ".config/gcloud/configurations/config_default"),
        ("gke-gcloud-auth-plugin", {"CLOUDSDK_CONFIG": "~/other"}, "other/active_config"),
        ("gke-gcloud-auth-plugin", {"GOOGLE_APPLICATION_CREDENTIALS": "key.json"}, "key.json"),
        ("kubelogin get-token", {}, ".azure/azureProfile.json"),
        ("kubelogin get-token", {"AZURE_CONFIG_DIR": "~/az"}, "az/msal_token_cache.json"),
        ("kubelogin get-token", {}, ".kube/cache/oidc-login/0123"),
        ("kubelogin get-token --token-cache-dir=cache", {}, "cache/0123"),
        ("kubelogin get-token --client-certificate sp.pfx", {}, "sp.pfx"),
        ("oci ce cluster generate-token", {}, ".oci/sessions/DEFAULT/token"),
    ],
)
def test_a_file_that_decides_the_identity(tmp_path, command, variables, name):
    assert changes_state(tmp_path, login_files(tmp_path, command, **variables), name)


@pytest.mark.parametrize("home", ["~", "$HOME"])
def test_a_file_that_a_setting_names(tmp_path, home):
    write(tmp_path, ".aws/config", f"[default]\r\nweb_identity_token_file = {home}/web token\r\n")
    assert changes_state(tmp_path, login_files(tmp_path, "aws"), "web token")


@pytest.mark.parametrize("name", [".config/gcloud/logs/today.log", "eks/cluster.yml", "ansible.log"])
def test_a_file_that_does_not(tmp_path, name):
    files = login_files(tmp_path, "gke-gcloud-auth-plugin eks", ANSIBLE_LOG_PATH="ansible.log")
    assert not changes_state(tmp_path, files, name)


@pytest.mark.parametrize(
    ("command", "known"),
    [("aws", True), ("oci", True), ("aws-vault exec", False), ("kubelogin --token-cache-storage=keyring", False)],
)
def test_whether_all_files_are_known(tmp_path, command, known):
    assert login_files(tmp_path, command).are_all_known() is known
