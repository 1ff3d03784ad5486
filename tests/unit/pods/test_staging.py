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

from ansible_collections.kubernetes.core.plugins.module_utils._pods.copy.staging import StagedTree
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.errors import CoreException
from ansible_collections.kubernetes.core.plugins.module_utils._runtime.files import staged_file

FILE, DIRECTORY, LINK, HARD_LINK = tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE


def receive(destination, *members, **origin):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for kind, name, target in members:
            info = tarfile.TarInfo(name)
            info.type, info.linkname, info.size = kind, target, 3 * (kind == FILE)
            archive.addfile(info, io.BytesIO(b"new"))
    stream.seek(0)
    with StagedTree(str(destination), **origin) as tree:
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


@pytest.mark.parametrize("target", ["/run/app/file", "/var/run/app/file", "../app/file", "/run/app/absolute"])
def test_a_link_that_names_the_tree_by_its_path_in_the_container_is_followed(tmp_path, target):
    members = [(FILE, "file", ""), (LINK, "absolute", "/run/app/file"), (LINK, "link", target)]
    receive(tmp_path, *members, source="/run/app", alias="/var/run/app")
    assert files_in(tmp_path) == {"file": "new", "absolute": "new", "link": "new"}


@pytest.mark.parametrize("target", ["/file", "/run/application/file", "/run/app/../file"])
def test_a_link_to_a_similar_path_outside_is_left_out(tmp_path, target):
    assert receive(tmp_path, (FILE, "file", ""), (LINK, "link", target), source="/run/app").left_out == {"link"}


def test_a_source_path_cannot_lead_out(tmp_path):
    with pytest.raises(CoreException, match="leads out"):
        receive(tmp_path, source="/../elsewhere")


VOLUME = "..2026_01_02_03_04_05.678"


def test_a_mounted_volume_arrives_as_its_keys(tmp_path):
    receive(tmp_path, (FILE, f"v/{VOLUME}/key", ""), (LINK, "v/..data", VOLUME), (LINK, "v/key", "..data/key"))
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["key", "v"]


def test_a_volume_whose_key_has_no_link_yet_loses_nothing(tmp_path):
    receive(tmp_path, (FILE, f"{VOLUME}/key", ""), (LINK, "..data", VOLUME))
    assert f"{VOLUME}/key" in files_in(tmp_path)


@pytest.mark.parametrize("obstacle", ["link", "file"])
def test_an_obstacle_in_the_destination_stops_the_whole_copy(tmp_path, obstacle):
    for name in ("into", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "into/a").write_text("old")
    if obstacle == "link":
        (tmp_path / "into/z").symlink_to("../elsewhere")
    else:
        (tmp_path / "into/z").write_text("old")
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
