import json
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.errors import RequestError
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.request import Request, encode_body


@given(st.text() | st.text("./%?#a", max_size=3), st.text(min_size=1))
def test_text_is_refused_or_arrives_whole(name, selector):
    request = Request("GET", ("things", name), {"labelSelector": selector})
    if name in ("", ".", "..") or {"/", "%"} & set(name):
        with pytest.raises(RequestError, match="invalid name"):
            _ = request.target
    else:
        url = urlsplit(request.target)
        assert list(map(unquote, url.path.split("/"))) == ["", "things", name]
        assert parse_qs(url.query) == {"labelSelector": [selector]}


@given(st.text())
def test_body_reads_the_same_as_json_and_as_yaml(text):
    body = encode_body({"a": text})
    assert json.loads(body) == yaml.safe_load(body) == {"a": text}
