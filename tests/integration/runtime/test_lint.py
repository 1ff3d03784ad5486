"""ansible-lint checks the arguments of every module, and runs none."""

import importlib
import json
import subprocess

import pytest

from devel.workspace import CHECKOUT, collections_path, isolated_environment
from tests.support.playbook import task

MODULES = sorted(path.stem for path in (CHECKOUT / "plugins/modules").glob("[a-z]*.py"))
REDIRECT = {"plugin_routing": {"action": {"route": {"redirect": "kubernetes.core.k8s_info"}}}}
SAMPLES = {"int": 1, "list": [], "dict": {}}
VALID = {
    "write": task("k8s", definition="{{ {} | kubernetes.core.k8s_secret_data }}", wait="{{ 1 > 0 }}"),
    "template": task("k8s", template="web.yml.j2", namespace="shop"),
    "file": task("kubeconfig", path="written", users=[{"name": "u", "user": {}}]),
    "redirected": task("other.collection.route", hostname="shop.example.com"),
}


def required(module):
    """Ansible reports a missing option before an unknown one."""
    spec = importlib.import_module(f"ansible_collections.kubernetes.core.plugins.modules.{module}").SPEC
    names = [name for name, option in spec.options.items() if option.get("required")]
    names += [group[0] for group in spec.required_one_of]
    for key, value, needed, *_ in spec.required_if:
        if spec.options[key].get("default") == value:
            names += needed
    return {name: sample(spec.options[name]) for name in names}


def sample(option):
    return next(iter(option["choices"])) if "choices" in option else SAMPLES.get(option.get("type"), "x")


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("lint")


@pytest.fixture(scope="module")
def findings(directory):
    """Return what the rule `args` says about each task."""
    other = directory / "collections/ansible_collections/other/collection"
    (other / "meta").mkdir(parents=True)
    (other / "meta/runtime.yml").write_text(json.dumps(REDIRECT))
    tasks = {**VALID, **{name: task(name, wiat=True, **required(name)) for name in MODULES}}
    # One task on each line, from the third.
    lines = ["- hosts: localhost", "  tasks:", *(f"  - {json.dumps(step)}" for step in tasks.values())]
    (directory / "playbook.yml").write_text("\n".join(lines))
    environment = isolated_environment(directory, directory / "no-cluster")
    environment["ANSIBLE_COLLECTIONS_PATH"] = f"{collections_path()}:{directory / 'collections'}"
    lint = ["ansible-lint", "--offline", "--format=json", "playbook.yml"]
    done = subprocess.run(lint, cwd=directory, env=environment, input="", capture_output=True, text=True)
    found = [finding for finding in json.loads(done.stdout) if finding["check_name"] == "args[module]"]
    return {list(tasks)[line_of(finding) - 3]: finding["description"] for finding in found}


def line_of(finding):
    location = finding["location"]
    return location["lines"]["begin"] if "lines" in location else location["positions"]["begin"]["line"]


@pytest.mark.parametrize("module", MODULES)
def test_a_mistyped_option_is_found(findings, module):
    assert "wiat" in findings[module]


def test_valid_tasks_pass_and_are_not_run(findings, directory):
    assert findings.keys() == set(MODULES)
    assert not (directory / "written").exists()
