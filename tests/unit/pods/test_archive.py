import io
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._pods.copy.archive import Archive
from ansible_collections.kubernetes.core.plugins.module_utils._pods.copy.staging import StagedTree

NAMES = st.binary(min_size=1, max_size=150).filter(lambda name: not {0, 47} & set(name) and name not in (b".", b".."))
FILES = st.builds(bytes.__mul__, st.binary(max_size=3), st.sampled_from([1, 511, 512, 513, 70_000]))
TREES = st.recursive(st.dictionaries(NAMES, FILES), lambda trees: st.dictionaries(NAMES, FILES | trees), max_leaves=4)


def write(root, tree):
    root.mkdir()
    for name, content in tree.items():
        path = root / os.fsdecode(name)
        write(path, content) if isinstance(content, dict) else path.write_bytes(content)


def read(root):
    return {os.fsencode(path.name): read(path) if path.is_dir() else path.read_bytes() for path in root.iterdir()}


@settings(max_examples=40)
@given(TREES)
def test_any_tree_survives_a_round_trip_through_tar(tree):
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        write(root / "source", tree)
        archive = Archive()
        archive.add_path(str(root / "source"), "middle")
        data = b"".join(archive.chunks())
        assert len(data) == archive.size
        subprocess.run(["tar", "-xf", "-"], input=data, cwd=root, check=True)
        with StagedTree(str(root / "back")) as staged:
            staged.add_archive(io.BytesIO(subprocess.check_output(["tar", "-cf", "-", "."], cwd=root / "middle")))
            staged.commit()
        assert read(root) == {b"source": tree, b"middle": tree, b"back": tree}


def test_a_file_that_changes_size_cannot_derail_the_archive(tmp_path):
    (tmp_path / "log").write_bytes(b"1234")
    archive = Archive()
    archive.add_path(str(tmp_path / "log"), "log")
    (tmp_path / "log").write_bytes(b"123456")
    assert subprocess.check_output(["tar", "-xOf", "-"], input=b"".join(archive.chunks())) == b"1234"
    (tmp_path / "log").write_bytes(b"12")
    with pytest.raises(OSError, match="became shorter"):
        list(archive.chunks())
