import base64

import pytest
from ansible.errors import AnsibleFilterError
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.filter.k8s_secret_data import k8s_secret_data

BINARY = base64.b64encode(b"marked\xff").decode()


def secret(**fields):
    return {"apiVersion": "v1", "kind": "Secret", **fields}


@given(st.dictionaries(st.text("abc.", min_size=1), st.text()))
def test_any_text_comes_back(values):
    data = {key: base64.encodebytes(value.encode()).decode() for key, value in values.items()}
    assert k8s_secret_data(secret(data=data)) == values


def test_string_data_takes_precedence():
    assert k8s_secret_data(secret(data={"a": "MQ==", "b": "Mg=="}, stringData={"a": "x"})) == {"a": "x", "b": "2"}


def test_key_reads_past_a_binary_value():
    assert k8s_secret_data(secret(data={"store": BINARY, "pin": "MQ=="}), "pin") == "1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([[secret(data={"a": "marked"})]], "not a list of 1 items"),
        ([{"resources": []}], "the whole result of k8s_info"),
        ([{"kind": "ConfigMap", "data": {"a": "marked"}}], "not a ConfigMap"),
        (["marked"], "not a value of type str"),
        ([secret(data={"a": BINARY})], "the value of a is not UTF-8 text"),
        ([secret(data={"a": "marked!"})], "the value of a is not valid base64"),
        ([secret(data={"a": "MQ=="}), "b"], "has no key b. It has a."),
    ],
)
def test_errors_name_the_cause_and_no_value(arguments, message):
    with pytest.raises(AnsibleFilterError, match=message) as raised:
        k8s_secret_data(*arguments)
    assert "marked" not in str(raised.value)
    assert raised.value.__context__ is None
