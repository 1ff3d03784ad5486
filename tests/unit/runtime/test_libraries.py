import importlib

from ansible_collections.kubernetes.core.plugins.module_utils._runtime.libraries import installed_version


def test_a_library_that_is_installed_later_is_found(tmp_path, monkeypatch):
    """Under Mitogen, one interpreter runs the task that installs a library and the next one that needs it."""
    monkeypatch.syspath_prepend(tmp_path)
    assert installed_version("latecomer") is None
    (tmp_path / "latecomer.py").write_text('__version__ = "1.2"\n')
    importlib.invalidate_caches()
    assert installed_version("latecomer") == "1.2"
