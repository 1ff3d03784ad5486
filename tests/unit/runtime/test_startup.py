"""In a module's zip file, a private file is compiled when one of its names is first used."""

import os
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
        for name in ("__init__.py", "bytecode.py"):
            payload.write(CHECKOUT / "plugins/module_utils/_runtime" / name, f"ours/module_utils/_runtime/{name}")
        payload.writestr("ours/module_utils/_part/first.py", "from .. import _runtime")
        payload.writestr("ours/module_utils/_part/slow.py", SLOW)
        payload.writestr("ours/module_utils/_part/outer.py", "from . import slow")
        payload.writestr("ours/module_utils/public.py", "NAME = 1")

    def run(code, **variables):
        argv = [sys.executable, "-c", START + textwrap.dedent(code)]
        environment = {"HOME": str(tmp_path), **variables}
        return subprocess.check_output(argv, cwd=tmp_path, env=environment, text=True).split()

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


class TestKeptBytecode:
    TASK = """
        sys.addaudithook(lambda event, args: event == "compile" and "public" in str(args[1]) and print("compiled"))
        from ours.module_utils.public import NAME
        print(NAME)
        ours.module_utils._runtime.bytecode.save()
    """

    @pytest.fixture
    def cache(self, run, tmp_path):
        assert run(self.TASK) == ["compiled", "1"]
        (file,) = (tmp_path / ".ansible").iterdir()
        return file

    def test_the_next_task_compiles_nothing(self, run, cache):
        assert run(self.TASK) == ["1"]

    def test_only_its_user_can_read_it(self, cache):
        assert [path.stat().st_mode & 0o777 for path in (cache.parent, cache)] == [0o700, 0o600]

    @pytest.mark.filterwarnings("ignore:Duplicate name")
    def test_another_version_of_a_file_replaces_it(self, run, cache, tmp_path):
        with zipfile.ZipFile(tmp_path / "payload.zip", "a") as payload:
            payload.writestr("ours/module_utils/public.py", "NAME = 2")
        assert [run(self.TASK), run(self.TASK)] == [["compiled", "2"], ["2"]]

    @pytest.mark.parametrize(
        "spoil",
        [
            lambda file: file.write_bytes(b""),
            lambda file: file.write_bytes(file.read_bytes()[:-1]),
            lambda file: file.write_bytes(file.read_bytes().replace(b"NAME", b"GAME")),
            lambda file: file.chmod(0o666),
            lambda file: file.symlink_to(file.rename(file.with_name("elsewhere"))),
        ],
        ids=["empty", "cut short", "damaged", "writable by others", "a link"],
    )
    def test_a_doubtful_file_is_replaced(self, run, cache, spoil):
        spoil(cache)
        assert [run(self.TASK), run(self.TASK)] == [["compiled", "1"], ["1"]]

    @pytest.mark.parametrize("owned", ["file", "home"])
    def test_what_belongs_to_another_user_is_not_run(self, run, cache, tmp_path, unavailable, owned):
        if os.geteuid():
            unavailable("only root can give a file away")
        os.chown(cache if owned == "file" else tmp_path, 12345, -1)
        assert run(self.TASK) == ["compiled", "1"]

    @pytest.mark.parametrize("variables", [{"PYTHONDONTWRITEBYTECODE": "1"}, {"HOME": "missing"}], ids=str)
    def test_a_task_works_without_it(self, run, tmp_path, variables):
        assert run(self.TASK, **variables) == ["compiled", "1"]
        assert [path.name for path in tmp_path.iterdir()] == ["payload.zip"]
