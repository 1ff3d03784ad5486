"""Each module's documentation and examples agree with its spec."""

import importlib
import re

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.kubernetes.core.plugins.module_utils import args_common
from devel.workspace import CHECKOUT

PLUGINS = "ansible_collections.kubernetes.core.plugins"
MODULES = sorted(path.stem for path in (CHECKOUT / "plugins/modules").glob("[a-z]*.py"))
OTHERS = sorted(
    f"{kind}.{path.stem}"
    for kind in ("lookup", "filter", "connection", "inventory")
    for path in (CHECKOUT / "plugins" / kind).glob("[a-z]*.py")
)

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def plugin(name):
    return importlib.import_module(f"{PLUGINS}.{name}")


def fragment(name):
    file, _, section = name.removeprefix("kubernetes.core.").partition(".")
    text = getattr(plugin(f"doc_fragments.{file}").ModuleDocFragment, section.upper() or "DOCUMENTATION")
    return yaml.safe_load(text)["options"]


def documented(name):
    documentation = yaml.safe_load(plugin(name).DOCUMENTATION)
    inherited = [
        fragment(entry)
        for entry in documentation.get("extends_documentation_fragment", [])
        if entry.startswith("kubernetes.core.")
    ]
    return {
        key: option for options in (*inherited, documentation.get("options", {})) for key, option in options.items()
    }


def assert_agree(spec, documentation):
    assert set(spec) == set(documentation)
    for name, option in spec.items():
        described = documentation[name]
        for key in ("type", "elements", "default"):
            assert option.get(key) == described.get(key), f"{name}: {key}"
        for key in ("aliases", "choices"):
            assert set(option.get(key, ())) == set(described.get(key, ())), f"{name}: {key}"
        assert bool(option.get("required")) == bool(described.get("required")), name
        if "options" in option:
            assert_agree(option["options"], described["suboptions"])


def tasks_in(node):
    """Yield this collection's modules with their arguments, from tasks or plays."""
    if isinstance(node, dict):
        for key, value in node.items():
            if str(key).startswith("kubernetes.core."):
                yield key.rpartition(".")[2], value or {}
            else:
                yield from tasks_in(value)
    elif isinstance(node, list):
        for item in node:
            yield from tasks_in(item)


def assert_valid(name, arguments):
    spec = plugin(f"modules.{name}").SPEC
    complaints = ArgumentSpecValidator(spec.options, **spec.constraints).validate(arguments).error_messages
    templated = [key for key, value in arguments.items() if isinstance(value, str) and "{{" in value]
    assert not [text for text in complaints if not any(f"argument '{key}' is of type" in text for key in templated)]


@pytest.mark.parametrize("name", MODULES)
def test_module_documents_its_spec(name):
    assert_agree(plugin(f"modules.{name}").SPEC.options, documented(f"modules.{name}"))


@pytest.mark.parametrize("name", MODULES)
def test_module_declares_its_attributes_and_what_else_to_see(name):
    documentation = yaml.safe_load(plugin(f"modules.{name}").DOCUMENTATION)
    groups = yaml.safe_load((CHECKOUT / "meta/runtime.yml").read_text())["action_groups"]
    suffix = "".join(f".{group}_group" for group in groups if name in groups[group])
    # The first fragment that sets an attribute wins, so the defaults come last.
    assert documentation["extends_documentation_fragment"][-1] == f"kubernetes.core.attributes{suffix}"
    assert documentation["seealso"]


@pytest.mark.parametrize("name", [*(f"modules.{name}" for name in MODULES), *OTHERS])
def test_examples_are_valid(name):
    examples = plugin(name).EXAMPLES
    assert name.partition(".")[2] in examples
    for module, arguments in tasks_in(list(yaml.safe_load_all(examples))):
        assert_valid(module, arguments)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_in_the_manual_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tasks_in_the_manual_are_valid(page):
    for block in page.read_text("utf-8").split("```yaml\n")[1:]:
        for module, arguments in tasks_in(list(yaml.safe_load_all(block.partition("```")[0]))):
            assert_valid(module, arguments)


@pytest.mark.parametrize(
    ("spec", "name", "size"),
    [
        ("AUTH", "auth", 16),
        ("COMMON", "state", 2),
        ("NAME", "name", 4),
        ("RESOURCE", "resource", 2),
        ("WAIT", "wait", 4),
        ("DELETE_OPTS", "delete", 3),
    ],
)
def test_public_specs_match_their_fragments_and_do_not_grow(spec, name, size):
    options, described = getattr(args_common, f"{spec}_ARG_SPEC"), fragment(f"k8s_{name}_options")
    assert_agree(options, described["delete_options"]["suboptions"] if name == "delete" else described)
    assert len(options) == size


def test_the_paths_in_the_architecture_exist():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", (CHECKOUT / "docs/architecture.md").read_text("utf-8"))
    roots = (CHECKOUT, CHECKOUT / "plugins", CHECKOUT / "plugins/module_utils")
    assert len(paths) > 20
    assert [path for path in paths if not any((root / path).exists() for root in roots)] == []
