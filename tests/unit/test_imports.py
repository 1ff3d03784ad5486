"""Imports point down the layers of docs/architecture.md, and cost little."""

import ast
import collections
import graphlib
import importlib.util
import subprocess
import sys

import pytest

from devel.workspace import CHECKOUT, collections_path

FILES = {
    ".".join(path.relative_to(CHECKOUT / "plugins").with_suffix("").parts): path
    for path in (CHECKOUT / "plugins").rglob("*.py")
    if path.stem != "__init__"
}

# From the top down. A part may import those of lower layers, and none that shares its own.
LAYERS = [
    ["action", "connection", "filter", "inventory", "lookup", "doc_fragments"],
    ["plugin_utils", "modules"],
    ["module_utils.k8s", "module_utils.helm", "module_utils.ansiblemodule", "module_utils.args_common"],
    ["module_utils.version"],
    ["module_utils._helm"],
    ["module_utils._apply", "module_utils._pods", "module_utils._workloads", "module_utils._nodes"],
    ["module_utils._cluster"],
    ["module_utils._objects"],
    ["module_utils._runtime"],
]
DEPTHS = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


def part_of(name):
    return max((part for part in DEPTHS if f"{name}.".startswith(f"{part}.")), key=len)


def imports(name):
    for node in ast.walk(ast.parse(FILES[name].read_text("utf-8"))):
        if not isinstance(node, ast.ImportFrom):
            continue
        package = f"ansible_collections.kubernetes.core.plugins.{name}".rpartition(".")[0]
        base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        base = base.removeprefix("ansible_collections.kubernetes.core.plugins.")
        yield from (target for alias in node.names for target in (base, f"{base}.{alias.name}") if target in FILES)


def test_there_is_no_cycle():
    order = list(graphlib.TopologicalSorter({name: set(imports(name)) for name in FILES}).static_order())
    assert set(order) == set(FILES)


@pytest.mark.parametrize("part", DEPTHS)
def test_imports_point_down(part):
    own = [name for name in FILES if part_of(name) == part]
    outward = {(name, target) for name in own for target in imports(name) if part_of(target) != part}
    assert own, "the part does not exist"
    assert [(name, target) for name, target in outward if DEPTHS[part_of(target)] <= DEPTHS[part]] == []


def readers_of_params(node, owner="the file itself"):
    """Yield the name of each function that mentions a task's raw options, other than an `of` constructor."""
    if isinstance(node, ast.FunctionDef):
        if node.name == "of":
            return
        owner = node.name
    if {"params", "Params"} & {getattr(node, field, None) for field in ("id", "attr", "arg")}:
        yield owner
    for child in ast.iter_child_nodes(node):
        yield from readers_of_params(child, owner)


def test_params_stays_at_the_edge():
    private = [name for name in FILES if name.startswith("module_utils._") and part_of(name) != "module_utils._runtime"]
    # The `run` that two Helm modules share, and the stand-in for a module that calls it.
    edge = ("module_utils._helm.task", "module_utils._helm.several.processes")
    readers = {
        name: set(readers_of_params(ast.parse(FILES[name].read_text("utf-8")))) for name in private if name not in edge
    }
    assert {name: functions for name, functions in readers.items() if functions} == {}


def test_a_reader_of_params_is_found():
    source = "def of(params): ...\ndef a(params): ...\ndef b(module): module.params\ndef c(given: Params): ..."
    assert set(readers_of_params(ast.parse(source))) == {"a", "b", "c"}


def test_modules_import_by_full_names_as_mitogen_needs():
    trees = {name: ast.parse(path.read_text("utf-8")) for name, path in FILES.items() if part_of(name) == "modules"}
    assert [name for name, tree in trees.items() if any(getattr(node, "level", 0) for node in ast.walk(tree))] == []


def test_no_folder_of_module_utils_is_crowded():
    sizes = collections.Counter(name.rpartition(".")[0] for name in FILES if name.startswith("module_utils."))
    assert {folder: size for folder, size in sizes.items() if size > 17} == {}


@pytest.mark.parametrize(
    ("prefix", "missing"),
    [("", ["kubernetes"]), ("module", ["kubernetes", "yaml", "urllib3", "websocket", "jsonpatch", "ansible.errors"])],
)
def test_files_import_without_libraries(prefix, missing):
    statements = [
        f"import ansible_collections.kubernetes.core.plugins.{name}" for name in FILES if name.startswith(prefix)
    ]
    code = "\n".join([f"import sys; sys.modules.update(dict.fromkeys({missing}))", *statements])
    done = subprocess.run([sys.executable, "-c", code], cwd=collections_path(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
