import pytest

from tests.support.memory_api import MemoryServer
from tests.support.objects import config_map

WEB = {"label_selectors": ["tier=web"]}
EVERYWHERE = {"namespace": None, "all_namespaces": True}


@pytest.fixture
def server():
    web = {"tier": "web"}
    here = config_map("web1", labels=web), config_map("web2", labels=web), config_map("db", labels={"tier": "db"})
    return MemoryServer(*here, config_map("far", labels=web, namespace="other"))


def delete(server, **params):
    return server.task(**{"state": "absent", "kind": "ConfigMap", **params})


@pytest.mark.parametrize(
    ("params", "gone"),
    [
        ({}, ""),
        ({"kind": None, "resource_definition": ""}, ""),
        ({"name": "missing"}, ""),
        ({"name": "db"}, "db"),
        ({"name": "db", "delete_all": True}, "db"),
        ({"name": "db", **WEB}, ""),
        ({"resource_definition": config_map("db", labels={"tier": "web"}), **WEB}, ""),
        ({"resource_definition": config_map("web1"), **WEB}, "web1"),
        (WEB, "web1 web2"),
        ({**WEB, "namespace": None, "default_namespace": "other"}, "far"),
        ({**WEB, **EVERYWHERE}, "web1 web2 far"),
        ({**WEB, "delete_all": True}, "web1 web2"),
        ({"delete_all": True}, "web1 web2 db"),
        ({"delete_all": True, "append_hash": True}, "web1 web2 db"),
        ({"delete_all": True, **EVERYWHERE}, "web1 web2 db far"),
        ({"delete_all": True, "resource_definition": "# nothing"}, ""),
    ],
)
def test_what_goes(server, params, gone):
    everything = server.names
    predicted = delete(server, **params, check=True)
    assert server.names == everything
    result = delete(server, **params)
    assert everything - server.names == set(gone.split())
    assert (predicted["changed"], result["changed"], result.get("failed")) == (bool(gone), bool(gone), None)


@pytest.mark.parametrize(("given", "sent"), [(None, "Background"), ("Orphan", "Orphan")])
def test_dependents_go_too_unless_the_task_says_otherwise(server, given, sent):
    delete(server, name="db", delete_options={"propagationPolicy": given})
    assert server.requests[-1].body["propagationPolicy"] == sent


@pytest.mark.parametrize(
    ("params", "answer"),
    [
        ({"name": "db"}, {"kind": "Status", "details": {"name": "db"}}),
        ({"label_selectors": ["tier=db"]}, [{"kind": "Status", "details": {"name": "db"}}]),
        ({"label_selectors": ["tier=none"]}, {}),
        ({"name": "missing"}, {}),
    ],
)
def test_the_result_is_the_servers_answer(server, params, answer):
    result = delete(server, **params, wait=True, wait_timeout=0)
    assert result == {"changed": bool(answer), "result": answer, "method": "delete", "duration": 0}
