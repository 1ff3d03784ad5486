"""Websocket frames (RFC 6455), as a client writes and reads them.

They are our own because the websocket-client library opens its own connection, without our identity, proxy and TLS
settings, cannot send and receive at the same time, and takes about three times as long to mask a frame.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Iterator

from .._cluster.client.errors import RequestError

BINARY, CLOSE, PING, PONG = 0x2, 0x8, 0x9, 0xA

# The bits of a frame's first byte, and of its second.
_FINAL, _RESERVED, _OPCODE = 0x80, 0x70, 0x0F
_MASKED = 0x80
# These two lengths say that the real one follows, in 2 or 8 bytes.
_LENGTH_16, _LENGTH_64 = 126, 127


def encode_frame(opcode: int, payload: bytes, mask_key: bytes) -> bytes:
    size = len(payload)
    if size < _LENGTH_16:
        header = struct.pack("!BB", _FINAL | opcode, _MASKED | size)
    elif size < 2**16:
        header = struct.pack("!BBH", _FINAL | opcode, _MASKED | _LENGTH_16, size)
    else:
        header = struct.pack("!BBQ", _FINAL | opcode, _MASKED | _LENGTH_64, size)
    return header + mask_key + _masked(payload, mask_key)


def _masked(payload: bytes, key: bytes) -> bytearray:
    """XOR the payload with the repeated key. Every fourth byte meets the same byte of it, so a table does the work."""
    masked = bytearray(payload)
    for offset, key_byte in enumerate(key):
        masked[offset::4] = masked[offset::4].translate(_xor_table(key_byte))
    return masked


@functools.cache
def _xor_table(key_byte: int) -> bytes:
    return bytes(byte ^ key_byte for byte in range(256))


class Decoder:
    """Turns a server's bytes, however they are cut up, into the opcode and payload of whole messages."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._fragments: list[bytes] = []

    def feed(self, data: bytes) -> Iterator[tuple[int, bytes]]:
        self._buffer += data
        while frame := self._take_frame():
            flags, payload = frame
            if flags & _OPCODE in (CLOSE, PING, PONG):
                yield flags & _OPCODE, payload
                continue
            self._fragments.append(payload)
            if flags & _FINAL:
                message, self._fragments = b"".join(self._fragments), []
                yield BINARY, message

    def _take_frame(self) -> tuple[int, bytes] | None:
        buffer = self._buffer
        if len(buffer) < 2:
            return None
        flags, length = buffer[0], buffer[1]
        if flags & _RESERVED or length & _MASKED:
            raise RequestError("the server sent a websocket frame that is masked or has reserved bits set")
        start = 2
        if length >= _LENGTH_16:
            start += 2 if length == _LENGTH_16 else 8
            length = int.from_bytes(buffer[2:start], "big")
        end = start + length
        if len(buffer) < end:
            return None
        payload = bytes(buffer[start:end])
        del buffer[:end]
        return flags, payload
