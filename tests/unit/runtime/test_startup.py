"""In a module's zip file, a private file is compiled when one of its names is first used."""

import subprocess
import sys
import textwrap
import zipfile

import pytest

from devel.workspace import CHECKOUT

START = """
import sys
sys.path.insert(0, "payload.zip")
import ours.module_utils._part.first
"""
SLOW = """
import time
print("loading")
def answer():
    return LATE
time.sleep(0.2)
LATE = 42
"""


@pytest.fixture
def run(tmp_path):
    with zipfile.ZipFile(tmp_path / "payload.zip", "w") as payload:
        for package in ("ours", "ours/module_utils", "ours/module_utils/_part"):
            payload.writestr(f"{package}/__init__.py", "")
        payload.write(CHECKOUT / "plugins/module_utils/_runtime/__init__.py", "ours/module_utils/_runtime/__init__.py")
        payload.writestr("ours/module_utils/_part/first.py", "from .. import _runtime")
        payload.writestr("ours/module_utils/_part/slow.py", SLOW)
        payload.writestr("ours/module_utils/_part/outer.py", "from . import slow")
        payload.writestr("ours/module_utils/public.py", "NAME = 1")

    def run(code):
        argv = [sys.executable, "-c", START + textwrap.dedent(code)]
        return subprocess.run(argv, cwd=tmp_path, stdout=subprocess.PIPE, text=True, check=True).stdout.split()

    return run


def test_a_file_is_loaded_on_first_use_and_once(run):
    code = "from ours.module_utils._part import slow; print('imported'); print(slow.answer(), slow.LATE)"
    assert run(code) == ["imported", "loading", "42", "42"]


def test_importing_a_name_loads_the_file(run):
    assert run("from ours.module_utils._part.slow import LATE; print(LATE)") == ["loading", "42"]


def test_a_public_file_works_with_a_star(run):
    assert run("from ours.module_utils.public import *; print(NAME)") == ["1"]


def test_no_thread_sees_a_file_that_is_half_loaded(run):
    code = """
        from concurrent.futures import ThreadPoolExecutor
        from ours.module_utils._part import slow
        print(*ThreadPoolExecutor(8).map(lambda number: slow.answer(), range(8)))
    """
    assert run(code) == ["loading", *["42"] * 8]


def test_a_file_is_compiled_once_in_a_package_that_came_first(run):
    code = """
        sys.addaudithook(lambda event, args: event == "compile" and "slow" in str(args[1]) and print("compiled"))
        from ours.module_utils._part.slow import LATE
    """
    assert run(code) == ["compiled", "loading"]


def test_a_process_can_outlive_the_zip_file(run):
    code = """
        import os
        from ours.module_utils import _runtime
        from ours.module_utils._part import outer
        _runtime.load_everything()
        os.remove("payload.zip")
        print(outer.slow.answer())
    """
    assert run(code) == ["loading", "42"]
