"""Requests share a connection, but never with another identity or less verification."""

import base64
import multiprocessing
import socket
from urllib.parse import urlsplit

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.connection import Connection
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client import pool
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.request import Request
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.support.gateway import counting_relay
from tests.support.pods import admin_config, config_with_user, server_of

REVIEW = Request("POST", ("apis", "authentication.k8s.io", "v1", "selfsubjectreviews"), body={})


@pytest.fixture
def counter(cluster, monkeypatch):
    """Its log has an entry for each connection."""
    monkeypatch.setattr(pool, "LONGEST_IDLE_SECONDS", 600)
    with counting_relay(urlsplit(server_of(cluster)).port) as server:
        yield server


@pytest.fixture
def user_of_task(counter):
    def run(config, **options):
        config["clusters"][0]["cluster"]["server"] = f"https://127.0.0.1:{counter.server_port}"
        api = Api.open(Connection.of({"kubeconfig": config, **options}), lambda: None, pytest.fail)
        return api.call(REVIEW)["status"]["userInfo"]["username"]

    return run


def pem_of(cluster, user):
    return b"".join((cluster.directory / f"{user}.{suffix}").read_bytes() for suffix in ("crt", "key"))


def test_equal_tasks_share_a_connection(cluster, counter, user_of_task):
    user_of_task(admin_config(cluster))
    user_of_task(admin_config(cluster))
    assert len(counter.log) == 1


def test_an_idle_connection_is_not_used_again(cluster, counter, user_of_task, monkeypatch):
    user_of_task(admin_config(cluster))
    monkeypatch.setattr(pool, "LONGEST_IDLE_SECONDS", 0)
    user_of_task(admin_config(cluster))
    assert len(counter.log) == 2


def test_a_connection_that_the_server_has_closed_is_replaced(cluster, counter, user_of_task):
    user_of_task(admin_config(cluster))
    counter.log[0].shutdown(socket.SHUT_RDWR)
    assert user_of_task(admin_config(cluster)) == "admin"


def test_a_fork_opens_its_own(cluster, counter, user_of_task):
    user_of_task(admin_config(cluster))
    fork = multiprocessing.get_context("fork").Process(target=user_of_task, args=(admin_config(cluster),))
    fork.start()
    fork.join()
    assert (fork.exitcode, len(counter.log)) == (0, 2)


def test_another_identity_opens_its_own(cluster, counter, user_of_task):
    users = [user_of_task(admin_config(cluster), impersonate_user=name) for name in ("ann", "bob", "ann")]
    assert (users, len(counter.log)) == (["ann", "bob", "ann"], 2)


def test_another_certificate_is_another_user(cluster, user_of_task):
    user_of_task(admin_config(cluster))
    data = base64.b64encode(pem_of(cluster, "counted")).decode()
    other = config_with_user(cluster, **{"client-certificate-data": data, "client-key-data": data})
    assert user_of_task(other) == "counted"


def test_a_certificate_file_that_was_rewritten_is_loaded_again(cluster, user_of_task, tmp_path):
    file = tmp_path / "client.pem"
    users = []
    for user in ("admin", "counted"):
        file.write_bytes(pem_of(cluster, user))
        users.append(user_of_task(config_with_user(cluster), client_cert=str(file), client_key=str(file)))
    assert users == ["admin", "counted"]


def test_a_task_without_a_certificate_is_anonymous(cluster, user_of_task):
    user_of_task(admin_config(cluster))
    with pytest.raises(CoreException, match="system:anonymous"):
        user_of_task(config_with_user(cluster))


def test_an_unverified_connection_does_not_serve_a_task_that_verifies(cluster, user_of_task):
    config = admin_config(cluster)
    del config["clusters"][0]["cluster"]["certificate-authority-data"]
    user_of_task(config, validate_certs=False)
    with pytest.raises(CoreException, match="certificate verify failed"):
        user_of_task(config)
