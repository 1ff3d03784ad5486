import base64
import codecs
import collections
import subprocess

import pytest

from ansible_collections.kubernetes.core.plugins.module_utils._objects.config_data import ConfigSources

BOM = codecs.BOM_UTF8
PEM = b"-----BEGIN CERTIFICATE-----\nAA==\n-----END CERTIFICATE-----\n"


def values(**options):
    params = collections.defaultdict(lambda: None, kind="Secret", **options)
    built = ConfigSources.of(params).build("s", "ns", print)
    return {key: base64.b64decode(value) for key, value in built["data"].items()}


@pytest.mark.parametrize(
    ("saved", "stored"),
    [(BOM + PEM, PEM), (PEM + BOM + PEM, PEM + PEM), (BOM + b"a,b\n" + BOM + PEM, BOM + b"a,b\n" + BOM + PEM)],
    ids=["certificate", "chain", "another file"],
)
def test_only_a_pem_file_loses_its_byte_order_mark(tmp_path, saved, stored):
    (tmp_path / "f").write_bytes(saved)
    assert values(files=[str(tmp_path / "f")]) == {"f": stored}


def test_a_key_pair_loses_it_too(tmp_path):
    pair = {"cert": tmp_path / "tls.crt", "key": tmp_path / "tls.key"}
    request = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=shop"]
    subprocess.run([*request, "-keyout", pair["key"], "-out", pair["cert"]], check=True, capture_output=True)
    clean = {path.name: path.read_bytes() for path in pair.values()}
    for path in pair.values():
        path.write_bytes(BOM + clean[path.name])
    assert values(tls=pair) == clean


def test_env_files_that_were_joined_keep_their_names(tmp_path):
    (tmp_path / "f").write_bytes(BOM + b"A=1\r\n" + BOM + b"B=2\r\n")
    assert values(env_files=[str(tmp_path / "f")]) == {"A": b"1", "B": b"2"}
