"""Imports point one way, and cost little."""

import ast
import graphlib
import importlib.util
import subprocess
import sys

import pytest

from devel.workspace import CHECKOUT, collections_path

FILES = {
    ".".join(path.relative_to(CHECKOUT).with_suffix("").parts): path
    for path in (CHECKOUT / "plugins").rglob("*.py")
    if path.stem != "__init__"
}


def imports(name):
    for node in ast.walk(ast.parse(FILES[name].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
            base = base.removeprefix("ansible_collections.kubernetes.core.")
            yield from (f"{base}.{alias.name}" if f"{base}.{alias.name}" in FILES else base for alias in node.names)


def test_there_is_no_cycle():
    order = list(graphlib.TopologicalSorter({name: set(imports(name)) for name in FILES}).static_order())
    assert set(FILES) <= set(order)


@pytest.mark.parametrize(
    ("importers", "allowed"),
    [
        (
            ("plugins.module_utils._", "plugins.module_utils.helm"),
            ("plugins.module_utils._", "plugins.module_utils.version"),
        ),
        (("plugins.module_utils.", "plugins.modules."), ("plugins.module_utils.",)),
        (("plugins.plugin_utils.",), ("plugins.module_utils.", "plugins.plugin_utils.")),
    ],
)
def test_layers(importers, allowed):
    edges = [
        (name, target) for name in FILES if name.startswith(importers) for target in imports(name) if target in FILES
    ]
    assert edges and [edge for edge in edges if not edge[1].startswith(allowed)] == []


@pytest.mark.parametrize(
    ("prefixes", "missing"),
    [
        (("plugins.",), ["kubernetes"]),
        (("plugins.module",), ["kubernetes", "yaml", "urllib3", "websocket", "jsonpatch", "ansible.errors"]),
    ],
)
def test_files_import_without_libraries(prefixes, missing):
    statements = [f"import ansible_collections.kubernetes.core.{name}" for name in FILES if name.startswith(prefixes)]
    code = "\n".join([f"import sys; sys.modules.update(dict.fromkeys({missing}))", *statements])
    done = subprocess.run([sys.executable, "-c", code], cwd=collections_path(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
