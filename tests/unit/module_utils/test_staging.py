import contextlib
import io
import os
import tarfile
import tempfile
import threading
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._staging import StagedTree, staged_file

FILE, DIRECTORY, LINK, HARD_LINK = tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE


def receive(destination, *members):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for kind, name, target in members:
            info = tarfile.TarInfo(name)
            info.type, info.linkname, info.size = kind, target, 3 * (kind == FILE)
            archive.addfile(info, io.BytesIO(b"new"))
    stream.seek(0)
    with StagedTree(str(destination)) as tree:
        tree.add_archive(stream)
        tree.commit()
    return tree


def files_in(root):
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()}


PATHS = st.sampled_from(["a", "b", "a/b", "a/secret", ".", "..", "../..", "../../secret", "ROOT", "ROOT/secret"])


@given(st.lists(st.tuples(st.sampled_from([FILE, DIRECTORY, LINK, HARD_LINK, tarfile.FIFOTYPE]), PATHS, PATHS)))
@example([(LINK, "a", "ROOT"), (FILE, "a/secret", "")])
@example([(LINK, "a", "ROOT"), (LINK, "a/b", "secret")])
@example([(LINK, "a", "ROOT"), (HARD_LINK, "b", "a/secret")])
@example([(LINK, "a", "../../secret")])
def test_no_archive_reads_or_writes_outside(members):
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        (root / "secret").write_text("secret")
        (root / "into").mkdir()
        with contextlib.suppress(CoreException, OSError):
            receive(
                root / "into", *((kind, *(p.replace("ROOT", directory) for p in paths)) for kind, *paths in members)
            )
        assert sorted(os.listdir(root)) == ["into", "secret"]
        assert [name for name, text in files_in(root).items() if text == "secret"] == ["secret"]
        assert not [path for path in root.rglob("*") if path.is_symlink() or path.name.startswith(".")]


def test_links_between_directories_are_followed_once(tmp_path):
    links = [(LINK, "a/to-b", "../b"), (LINK, "b/to-a", "../a")]
    tree = receive(tmp_path, (FILE, "a/1", ""), (FILE, "b/2", ""), *links)
    assert sorted(files_in(tmp_path)) == ["a/1", "a/to-b/2", "b/2", "b/to-a/1"]
    assert tree.left_out == {"a/to-b/to-a", "b/to-a/to-b"}


@pytest.mark.parametrize("obstacle", ["link", "file"])
def test_an_obstacle_in_the_destination_stops_the_whole_copy(tmp_path, obstacle):
    for name in ("into", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "into/a").write_text("old")
    (tmp_path / "into/z").symlink_to("../elsewhere") if obstacle == "link" else (tmp_path / "into/z").write_text("old")
    with pytest.raises(CoreException, match="into/z"):
        receive(tmp_path / "into", (FILE, "a", ""), (FILE, "z/file", ""))
    assert set(files_in(tmp_path).values()) == {"old"}


def test_a_file_is_written_through_a_link_and_into_a_pipe(tmp_path):
    (tmp_path / "link").symlink_to("real")
    os.mkfifo(tmp_path / "pipe")
    piped = []
    reader = threading.Thread(target=lambda: piped.append((tmp_path / "pipe").read_text()), daemon=True)
    reader.start()
    for name in ("link", "pipe"):
        with staged_file(str(tmp_path / name)) as file:
            file.write(b"new")
    reader.join(10)
    assert ((tmp_path / "real").read_text(), piped) == ("new", ["new"])
