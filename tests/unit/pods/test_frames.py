import pytest
from hypothesis import given
from hypothesis import strategies as st
from websocket import ABNF

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import RequestError
from ansible_collections.kubernetes.core.plugins.module_utils._pods.websocket import Decoder, encode_frame

PAYLOADS = st.builds(bytes.__mul__, st.binary(min_size=1, max_size=1), st.sampled_from([0, 1, 125, 126, 65535, 65536]))


def from_server(opcode, payload, final=1):
    return ABNF(final, 0, 0, 0, opcode, 0, payload).format()


@given(PAYLOADS | st.binary(), st.binary(min_size=4, max_size=4))
def test_frames_are_those_of_another_implementation(payload, key):
    theirs = ABNF.create_frame(payload, ABNF.OPCODE_BINARY)
    theirs.get_mask_key = lambda size: key
    assert encode_frame(ABNF.OPCODE_BINARY, payload, key) == theirs.format()


@given(PAYLOADS, PAYLOADS, st.sampled_from([3, 127, 65536]))
def test_fragments_with_a_ping_between_them_arrive_however_the_bytes_are_cut(first, second, step):
    data = from_server(ABNF.OPCODE_BINARY, first, 0) + from_server(ABNF.OPCODE_PING, b"p")
    data += from_server(ABNF.OPCODE_CONT, second)
    decoder = Decoder()
    messages = [message for start in range(0, len(data), step) for message in decoder.feed(data[start : start + step])]
    assert messages == [(ABNF.OPCODE_PING, b"p"), (ABNF.OPCODE_BINARY, first + second)]


@pytest.mark.parametrize("frame", [ABNF(1, 0, 0, 0, 2, 1, b"masked"), ABNF(1, 1, 0, 0, 2, 0, b"compressed")])
def test_frames_that_a_server_may_not_send_are_refused(frame):
    with pytest.raises(RequestError, match="masked or has reserved bits"):
        list(Decoder().feed(frame.format()))
