"""Plain requests as the administrator of a test cluster, which cost far less than a start of kubectl."""

import functools
import json
import ssl
from typing import NamedTuple

import urllib3
import yaml

# The kinds of these versions are the same for as long as a cluster runs.
_BUILT_IN_VERSIONS = (
    "v1",
    "apps/v1",
    "batch/v1",
    "policy/v1",
    "rbac.authorization.k8s.io/v1",
    "apiextensions.k8s.io/v1",
    "certificates.k8s.io/v1",
)


class Kind(NamedTuple):
    api_version: str
    name: str
    plural: str
    namespaced: bool

    def path(self, namespace, name=None):
        parts = [_root(self.api_version), f"namespaces/{namespace}" if self.namespaced else None, self.plural, name]
        return "/".join(filter(None, parts))


class Server:
    def __init__(self, directory):
        self.address = yaml.safe_load((directory / "kubeconfig").read_text())["clusters"][0]["cluster"]["server"]
        context = ssl.create_default_context(cafile=directory / "ca.crt")
        context.load_cert_chain(directory / "admin.crt", directory / "admin.key")
        self._http = urllib3.PoolManager(ssl_context=context, maxsize=32, timeout=60)

    def request(self, method, path, body=None, missing_ok=False):
        """Return the answer as data. With `missing_ok`, that of a 404 is None."""
        answer = self.send(method, path, body)
        if answer.status == 404 and missing_ok:
            return None
        assert answer.status < 300, f"{method} {path}: {answer.data.decode()}"
        return json.loads(answer.data)

    def send(self, method, path, body=None):
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Content-Type": content_type, "User-Agent": "fixture"}
        return self._http.request(method, self.address + path, body=body and json.dumps(body), headers=headers)

    @functools.cached_property
    def kinds(self):
        """The common built-in kinds, by every name that kubectl has for them."""
        kinds = {}
        for version in _BUILT_IN_VERSIONS:
            for entry in self.request("GET", _root(version))["resources"]:
                if "/" not in entry["name"]:
                    names = (entry["kind"], entry["kind"].lower(), entry["name"], *entry.get("shortNames", ()))
                    kind = Kind(version, entry["kind"], entry["name"], entry["namespaced"])
                    kinds.update(dict.fromkeys(names, kind))
        return kinds


def _root(api_version):
    return "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
