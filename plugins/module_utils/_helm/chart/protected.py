"""Downloads a chart that needs credentials or a certificate authority, with the password in no argument list.

`helm upgrade` and `helm pull` take a password only as an argument. They also read it from helm's list of repositories
and from its registry logins, so the download gets private files in place of those.
"""

from __future__ import annotations

import base64
import copy
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from ..._objects.input.yaml_io import load_file
from ..._runtime.data import Object, dig, without_none
from ..._runtime.errors import CoreException
from ..._runtime.files import write_private
from ..._runtime.module import Module, Options
from ..cli.binary import Helm
from ..cli.command import joined, mask_urls, operands_last
from .source import ChartOptions
from .values import encode

ACCESS_OPTIONS: Options = {
    "repo_username": {"type": "str", "aliases": ["chart_repo_username"]},
    "repo_password": {"type": "str", "no_log": True, "aliases": ["chart_repo_password"]},
    "pass_credentials": {"type": "bool", "default": False, "no_log": False},
    "chart_ca_cert": {"type": "path"},
}

_REPOSITORY = "task"


@dataclass(frozen=True)
class AccessOptions:
    repo_username: str | None
    repo_password: str | None = field(repr=False)
    pass_credentials: bool
    chart_ca_cert: str | None

    @property
    def are_given(self) -> bool:
        return bool(self.repo_username or self.repo_password or self.chart_ca_cert)

    @property
    def password(self) -> str:
        """Without the line break of a file that it was read from, as helm_repository stores it."""
        return (self.repo_password or "").rstrip("\r\n")


def stored_repository(helm: Helm, name: str) -> Object | None:
    """Return an entry of helm's list of repositories."""
    path = helm.setting("HELM_REPOSITORY_CONFIG")
    stored = next(iter(load_file(path)), None) if os.path.isfile(path) else None
    return next((entry for entry in dig(stored, "repositories") or () if str(entry.get("name")) == name), None)


def download(module: Module, helm: Helm, chart: ChartOptions, access: AccessOptions) -> str:
    """Return the path of the chart's archive, which is deleted when the task ends."""
    if bool(access.repo_username) != bool(access.password):
        raise CoreException("repo_username and repo_password must both be given, and neither may be empty")
    directory = Path(tempfile.mkdtemp(dir=module.tmpdir))
    private = copy.copy(helm)
    private.environment = dict(helm.environment)
    reference = chart.chart_ref
    if (chart.chart_repo_url or "").startswith("oci://"):
        reference = f"{str(chart.chart_repo_url).rstrip('/')}/{reference}"
    if reference.startswith("oci://"):
        _use_registry_login(private, directory, reference, access)
    else:
        reference = _use_repository(private, directory, chart, access)

    destination = directory / "chart"
    destination.mkdir()
    flags = [
        *joined("--version", chart.chart_version),
        *joined("--ca-file", access.chart_ca_cert),
        *chart.download_flags,
        f"--destination={destination}",
    ]
    private.run("pull", *operands_last(flags, reference))
    return str(next(destination.iterdir()))


def _use_registry_login(helm: Helm, directory: Path, reference: str, access: AccessOptions) -> None:
    if not access.repo_username:
        return
    host = urlsplit(reference).netloc
    # Docker Hub's logins are kept under the address of its first API.
    key = "https://index.docker.io/v1/" if host in ("docker.io", "registry-1.docker.io") else host
    login = base64.b64encode(f"{access.repo_username}:{access.password}".encode()).decode()
    helm.environment["HELM_REGISTRY_CONFIG"] = write_private(str(directory), encode({"auths": {key: {"auth": login}}}))


def _use_repository(helm: Helm, directory: Path, chart: ChartOptions, access: AccessOptions) -> str:
    """Give helm a list with the chart's repository alone, and return the reference by which it finds the chart."""
    name = chart.chart_ref
    is_archive_url = not chart.chart_repo_url and name.startswith(("http://", "https://"))
    entry: Object | None = {"url": chart.chart_repo_url or name}
    if not chart.chart_repo_url and not is_archive_url:
        repository, _slash, name = name.partition("/")
        entry = stored_repository(helm, repository)
    if entry is None:
        raise CoreException(f"chart_ref {chart.chart_ref} is neither a path nor a chart in one of helm's repositories")
    settings = {
        "name": _REPOSITORY,
        "username": access.repo_username or None,
        "password": access.password or None,
        "caFile": access.chart_ca_cert or None,
        "pass_credentials_all": access.pass_credentials or None,
        "insecure_skip_tls_verify": chart.insecure_skip_tls_verify or None,
    }
    repositories = {"apiVersion": "v1", "repositories": [{**entry, **without_none(settings)}]}
    helm.environment["HELM_REPOSITORY_CONFIG"] = write_private(str(directory), encode(repositories), ".yaml")
    helm.environment["HELM_REPOSITORY_CACHE"] = str(directory)
    index_file = directory / f"{_REPOSITORY}-index.yaml"
    if not is_archive_url:
        call = helm.run("repo", "update")
        # Helm 3 reports a failure only in its output.
        if not index_file.exists():
            raise CoreException(f"Could not read the index of the chart repository: {mask_urls(call.stdout)}")
        return f"{_REPOSITORY}/{name}"
    # For a URL, helm uses the settings of the repository whose index lists it.
    listed = {"apiVersion": "v2", "name": "chart", "version": "1.0.0", "urls": [name]}
    index = {"apiVersion": "v1", "entries": {"chart": [listed]}}
    index_file.write_bytes(encode(index))
    return name
