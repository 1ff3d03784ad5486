import errno
import os

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._runtime.files import replace_content


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "config"
    path.write_text("the old content")
    return path


def test_a_reader_of_the_old_file_sees_all_of_it(file):
    with file.open() as reader:
        replace_content(str(file), b"new")
        assert (reader.read(), file.read_text()) == ("the old content", "new")


@pytest.mark.parametrize(("call", "code"), [("chown", errno.EPERM), ("replace", errno.EBUSY)], ids=["owner", "mount"])
def test_a_file_that_cannot_be_replaced_is_written_in_place(file, mocker, call, code):
    mocker.patch.object(os, call, side_effect=OSError(code, os.strerror(code)))
    inode = file.stat().st_ino
    replace_content(str(file), b"new")
    assert (file.read_text(), file.stat().st_ino, os.listdir(file.parent)) == ("new", inode, ["config"])
