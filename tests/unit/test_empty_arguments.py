"""What the modules make of a variable that turned out null, empty or blank, in each option of ordinary tasks."""

import importlib
import json
import socket
from types import SimpleNamespace
from typing import NamedTuple
from unittest import mock

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import ApiError
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.transport import Transport
from ansible_collections.kubernetes.core.plugins.module_utils._objects.selector import matches
from ansible_collections.kubernetes.core.plugins.module_utils._runtime import store
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from tests.parity import fixtures
from tests.parity.scenarios import SCENARIOS, TARGETS

PLUGINS = "ansible_collections.kubernetes.core.plugins"
EMPTY_BY_TYPE = {"str": [""], "path": [""], "dict": [{}], "list": [[], [""]], "raw": ["", [], [""], {}]}
# No controller runs here, so no task may wait.
NOT_WAITING = {"k8s_drain": {"wait_strict": False}}
WAITS = {"wait", "wait_strict"}
# A template is the action's job.
ORDINARY = [one for one in SCENARIOS if not one.arguments.get("wait") and "template" not in one.arguments]


class ReachedAPod(BaseException):
    """Commands and copies open a connection of their own, which is as far as they get here."""


class Effect(NamedTuple):
    failure: str | None
    # The method, path and body of each.
    writes: list

    @property
    def written(self):
        return {path for _, path, _ in self.writes}

    @property
    def is_refusal(self):
        return bool(self.failure) and not self.writes


class Server:
    """Serves the parity fixtures, and records writes without carrying them out."""

    def __init__(self):
        self.writes = []
        self._objects = []
        for owner, *members in fixtures.families("files"):
            reference = {
                "kind": owner["kind"],
                "name": owner["metadata"]["name"],
                "uid": _uid(owner),
                "controller": True,
            }
            self._objects += [_stored(owner), *(_stored(member, ownerReferences=[reference]) for member in members)]

    def send(self, request, *_):
        path = "/" + "/".join(request.path)
        if request.method == "POST" and not any(map(request.body["metadata"].get, ("name", "generateName"))):
            raise ApiError(422, "Unprocessable Entity", "name or generateName is required")
        if request.method != "GET":
            self.writes.append((request.method, path, request.body))
        return json.dumps(self._answer(request, path)).encode()

    def _answer(self, request, path):
        if path in ("/api", "/apis", "/version"):
            return {"versions": ["v1"], "groups": [], "gitVersion": "v1.34.0"}
        if resources := [_resource(kind) for kind, (prefix, _) in fixtures.KINDS.items() if prefix == path]:
            return {"resources": [*resources, *({**one, "name": f"{one['name']}/scale"} for one in resources)]}
        for found in self._objects:
            if f"{path}/".startswith(f"{_collections(found)[0]}/{found['metadata']['name']}/"):
                return found
        if members := [found for found in self._objects if path in _collections(found)]:
            if request.method == "POST":
                return request.body
            return {"metadata": {}, "items": [found for found in members if _is_selected(found, request.query)]}
        raise ApiError(404, "Not Found", "")


def _uid(member):
    return f"{member['kind']}/{member['metadata'].get('namespace')}/{member['metadata']['name']}"


def _stored(member, **metadata):
    stored = {"spec": {}, **member, **member.get("then", {})}
    return {**stored, "metadata": {**member["metadata"], **metadata, "uid": _uid(member), "resourceVersion": "1"}}


def _resource(kind):
    return {"name": fixtures.KINDS[kind][1], "kind": kind, "namespaced": kind not in ("Node", "Namespace")}


def _collections(found):
    prefix, plural = fixtures.KINDS[found["kind"]]
    namespace = found["metadata"].get("namespace")
    everywhere = f"{prefix}/{plural}"
    return f"{prefix}/namespaces/{namespace}/{plural}" if namespace else everywhere, everywhere


def _is_selected(found, query):
    fields = {"metadata.name": found["metadata"]["name"], "spec.nodeName": found["spec"].get("nodeName")}
    by_labels = matches([query.get("labelSelector") or ""], found["metadata"].get("labels"))
    return by_labels and matches([query.get("fieldSelector") or ""], fields)


@pytest.fixture
def effect_of(monkeypatch, tmp_path):
    for name, text in fixtures.FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    cluster = {"name": "stub", "cluster": {"server": "http://stub.invalid"}}
    context = {"name": "stub", "context": {"cluster": "stub"}}
    (tmp_path / "config").write_text(
        json.dumps({"clusters": [cluster], "contexts": [context], "current-context": "stub"})
    )
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "config"))
    monkeypatch.chdir(tmp_path / "local")
    server = Server()
    monkeypatch.setattr(Transport, "send", server.send)
    monkeypatch.setattr(socket, "getaddrinfo", _reach_a_pod)

    def run(name, arguments):
        server.writes = []
        monkeypatch.setattr(store, "_values", {})  # Each task is the first of its run.
        with mock.patch("signal.signal"):  # An action sets the handlers of Ansible's process when it is imported.
            action = importlib.import_module(f"{PLUGINS}.action.{name}").ActionModule
        spec = action.module.SPEC
        emptied = {key: empty for key, empty in action.empty_targets.items() if arguments.get(key, 0) in (None, [])}
        checked = ArgumentSpecValidator(spec.options, **spec.constraints).validate({**arguments, **emptied})
        if checked.error_messages:
            return Effect(checked.error_messages[0], [])
        module = SimpleNamespace(params=checked.validated_parameters, check_mode=False, _diff=False, tmpdir=tmp_path)
        module.result_secrets = set()
        module.warn = module.deprecate = lambda *_, **__: None
        try:
            result = action.module.run(module)
        except ReachedAPod:
            return Effect(None, [("CONNECT", "pod", None)])
        except CoreException as error:
            return Effect(str(error), server.writes)
        except Exception as error:
            raise AssertionError(f"{name} crashes on {arguments}") from error
        return Effect(result["msg"] if result.get("failed") else None, server.writes)

    return run


def _reach_a_pod(*_, **__):
    raise ReachedAPod


def _empty_values(option):
    empty_item = [[{}]] if option.get("elements") == "dict" else []
    return [None, *EMPTY_BY_TYPE.get(option.get("type", "str"), ()), *empty_item]


def variants(scenario):
    """Yield each option with an empty value for it, and the task's arguments with and without that."""
    arguments = {**scenario.arguments, **NOT_WAITING.get(scenario.module, {})}
    options = importlib.import_module(f"{PLUGINS}.modules.{scenario.module}").SPEC.options
    is_first = scenario is next(one for one in ORDINARY if one.module == scenario.module)
    for name, option in options.items():
        matters = name in (*arguments, *scenario.about.split()) or name in TARGETS
        if name in WAITS or not (is_first or matters):
            continue
        omitted = {key: value for key, value in arguments.items() if key != name}
        for empty in _empty_values(option):
            yield name, empty, {**omitted, name: empty}, omitted
        given = arguments.get(name, {})
        for inner, suboption in option.get("options", {}).items() if isinstance(given, dict) else ():
            rest = {key: value for key, value in given.items() if key != inner}
            for empty in _empty_values(suboption):
                yield f"{name}.{inner}", empty, {**omitted, name: {**rest, inner: empty}}, {**omitted, name: rest}


@pytest.mark.parametrize("scenario", ORDINARY, ids=lambda one: f"{one.module}.{one.name}")
def test_an_empty_value_neither_crashes_nor_widens_a_write(effect_of, scenario):
    meant = effect_of(scenario.module, {**scenario.arguments, **NOT_WAITING.get(scenario.module, {})})
    if scenario.wide:
        assert meant.writes and not meant.failure
    wrong = []
    for option, empty, arguments, without in variants(scenario):
        effect = effect_of(scenario.module, arguments)
        if effect.is_refusal or effect == meant:
            continue
        filters_documents = option == "label_selectors" and "resource_definition" in arguments
        if option in TARGETS and not filters_documents:
            is_right = effect.written <= meant.written
        elif empty is None:
            is_right = effect == effect_of(scenario.module, without)
        else:
            is_right = effect.written <= meant.written | effect_of(scenario.module, without).written
        if not is_right:
            wrong.append((option, empty, effect))
    assert wrong == []


@pytest.mark.parametrize(
    ("scenario", "option", "empty", "refusal"),
    [
        ("k8s.delete", "name", "", "name is empty"),
        ("k8s.delete", "namespace", None, "Namespace is required"),
        ("k8s.delete_selected", "label_selectors", [""], "label_selectors is empty"),
        ("k8s.delete_selected", "namespace", None, "namespace is empty"),
        ("k8s.delete_all", "name", None, "name is empty"),
        ("k8s.delete_all", "src", None, "src is empty"),
        ("k8s.delete_all", "resource_definition", [], "resource_definition is empty"),
        ("k8s.delete_all", "namespace", "", "namespace is empty"),
        ("k8s_scale.named", "name", None, "name is empty"),
        ("k8s_scale.selected", "label_selectors", [], "label_selectors is empty"),
        ("k8s_scale.selected", "namespace", None, "namespace is empty"),
        ("k8s_rollback.named", "name", "", "name is empty"),
        ("k8s_rollback.selected", "label_selectors", None, "label_selectors is empty"),
        ("k8s_drain.selected", "pod_selectors", [""], "pod_selectors is empty"),
        ("k8s_exec.write", "pod", "", "pod is empty"),
        ("k8s_cp.fetch", "local_path", "", "local_path is empty"),
    ],
)
def test_an_empty_target_is_named(effect_of, scenario, option, empty, refusal):
    (one,) = (one for one in SCENARIOS if f"{one.module}.{one.name}" == scenario)
    effect = effect_of(one.module, {**one.arguments, option: empty})
    assert effect.is_refusal
    assert refusal in effect.failure
