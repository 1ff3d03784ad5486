import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.kubernetes.core.plugins.module_utils._objects.hashes import hashed_name


@pytest.mark.parametrize(
    ("kind", "metadata", "fields", "name"),
    [
        ("ConfigMap", {"name": "app"}, {"data": {"b": "2", "a": "1"}}, "app-c4m7852f4c"),
        ("Secret", {"name": "db"}, {"type": "Opaque", "data": {"pw": "czNjcjN0"}}, "db-kf6795ch66"),
        ("ConfigMap", {"generateName": "cm-"}, {}, "cm--ftcgkhkgb7"),
        ("ConfigMap", {"name": "u"}, {"data": {"k": "é<"}}, "u-7bmfchmmkm"),
        ("Secret", {"name": "db"}, {"stringData": {}}, "db-66gd9mdb7c"),
        ("ConfigMap", {"name": "u"}, {"data": {"k": "é<"}, "binaryData": {}}, "u-7bmfchmmkm"),
    ],
)
def test_names_that_clusters_already_hold(kind, metadata, fields, name):
    assert hashed_name({"kind": kind, "metadata": metadata, **fields}) == name


def test_a_secret_has_the_name_of_its_stored_values():
    secret = {"kind": "Secret", "metadata": {"name": "db"}, "type": "Opaque"}
    assert hashed_name({**secret, "data": {"pw": "b2xk"}, "stringData": {"pw": "s3cr3t"}}) == "db-kf6795ch66"


def test_binary_data_counts():
    binary = [{}, {"a": "AA=="}, {"a": "AQ=="}, {"b": "AQ=="}]
    assert (
        len({hashed_name({"kind": "ConfigMap", "metadata": {"name": "c"}, "binaryData": one}) for one in binary}) == 4
    )


@given(st.dictionaries(st.text(), st.text()))
def test_name_follows_the_data_and_not_its_order(data):
    def name(data):
        return hashed_name({"kind": "ConfigMap", "metadata": {"name": "n"}, "data": data})

    assert name(data) == name(dict(reversed(data.items()))) != name({**data, "k": data.get("k", "") + "x"})
    assert re.fullmatch("n-[24-9bcdfghkmt]{10}", name(data))
