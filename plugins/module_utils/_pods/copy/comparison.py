"""Asks a container whether it already holds what an archive would write. Only sizes, modes and digests travel."""

from __future__ import annotations

import hashlib
import re
import shlex
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..exec.process import Container, Input, NotRun, shielded
from .archive import Member

_NAMES_PER_COMMAND = 100
_DESCRIBE_USER = "stat -L -c %u /proc/self && umask"
_STAT = "stat -c '%f %s %u %g %U %G'"
# GNU's sha256sum begins a line with a backslash if it has escaped the file's name.
_DIGEST = re.compile(rb"^\\?([0-9a-f]{64})  \./", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    """A file, directory or link in the container."""

    # With the bits that give the type.
    mode: int
    size: int
    uid: int
    gid: int
    user: str
    group: str

    @classmethod
    def parse(cls, line: str) -> Entry:
        mode, size, uid, gid, user, group = line.split(" ")
        return cls(int(mode, 16), int(size), int(uid), int(gid), user, group)


@dataclass(frozen=True)
class Inventory:
    """What the container has under the members' names, and what decides how its tar writes."""

    uid: int
    umask: int
    entries: list[Entry]

    def has_attributes_of(self, members: Sequence[Member], preserve: bool) -> bool:
        return all(self._agrees(member, entry, preserve) for member, entry in zip(members, self.entries))

    def _agrees(self, member: Member, entry: Entry, preserve: bool) -> bool:
        info = member.info
        if info.issym() or (info.isdir() and not preserve):
            return True
        # Only as root does tar restore owners and modes.
        restores = preserve and self.uid == 0
        if restores:
            # tar goes by the name where the container knows it.
            same_user = entry.uid == info.uid or entry.user == info.uname
            is_owned = same_user and (entry.gid == info.gid or entry.group == info.gname)
        else:
            is_owned = info.isdir() or entry.uid == self.uid
        wanted = stat.S_IMODE(info.mode) if restores else info.mode & 0o777 & ~self.umask
        # A directory inherits this bit from its parent, as in a volume with an fsGroup.
        inherited = stat.S_ISGID if info.isdir() else 0
        return is_owned and stat.S_IMODE(entry.mode) | inherited == wanted | inherited


def take_inventory(container: Container, directory: str, members: Sequence[Member]) -> Inventory | None:
    """Return None if something is missing, or if the container cannot tell."""
    output = _run(container, directory, [_DESCRIBE_USER, *_commands(_STAT, members)])
    if output is None:
        return None
    try:
        uid, umask, *lines = output.decode(errors="replace").splitlines()
        inventory = Inventory(int(uid), int(umask, 8), [Entry.parse(line) for line in lines])
    except ValueError:
        return None
    return inventory if len(lines) == len(members) else None


def has_content_of(container: Container, directory: str, members: Sequence[Member], inventory: Inventory) -> bool:
    if not all(map(_has_type_and_size, members, inventory.entries)):
        return False
    links = [member for member in members if member.info.issym()]
    files = [member for member in members if member.content_size]
    if not links and not files:
        return True
    link_tests = [f'[ "$(readlink {_quoted(link)})" = {shlex.quote(link.info.linkname)} ]' for link in links]
    output = _run(container, directory, [*link_tests, *_commands("sha256sum", files)])
    return output is not None and _DIGEST.findall(output) == [_digest(file) for file in files]


def _has_type_and_size(member: Member, entry: Entry) -> bool:
    if member.info.isdir():
        return stat.S_ISDIR(entry.mode)
    if member.info.issym():
        return stat.S_ISLNK(entry.mode)
    if member.info.isfifo():
        return stat.S_ISFIFO(entry.mode)
    return not member.info.isdev() and stat.S_ISREG(entry.mode) and entry.size == member.content_size


def _digest(member: Member) -> bytes:
    digest = hashlib.sha256()
    for chunk in member.content():
        digest.update(chunk)
    return digest.hexdigest().encode()


def _quoted(member: Member) -> str:
    return shlex.quote(f"./{member.info.name}")


def _commands(program: str, members: Sequence[Member]) -> Iterator[str]:
    for start in range(0, len(members), _NAMES_PER_COMMAND):
        yield " ".join([program, *map(_quoted, members[start : start + _NAMES_PER_COMMAND])])


def _run(container: Container, directory: str, commands: Sequence[str]) -> bytes | None:
    """Return the output if every command succeeds. The script goes in as input, since a URL has no room for it."""
    script = "".join(f"{command} || exit 1\n" for command in (f"cd -P {shlex.quote(directory)}", *commands))
    try:
        done = container.run(shielded(["/bin/sh", "-s"]), Input.of(script.encode(errors="surrogateescape")))
    except NotRun:
        return None
    return None if done.rc else done.stdout
