"""Where a chart comes from, and how helm gets it without a password among its arguments."""

from __future__ import annotations

import os
import re
import tempfile
from dataclasses import dataclass, field, replace

from ..._runtime.data import Object, without_none
from ..._runtime.errors import CoreException
from ..._runtime.masking.credentials import url_password
from ..._runtime.module import Module, Options, Params
from ..cli import repositories
from ..cli.binary import Helm
from ..cli.command import joined, operands_last, switch

SOURCE_OPTIONS: Options = {
    "chart_repo_url": {"type": "str"},
    "chart_version": {"type": "str"},
    "update_repo_cache": {"type": "bool", "default": False},
    "plain_http": {"type": "bool", "default": False},
}

_URL = re.compile("https?://")
_IN_REPOSITORY = re.compile(r"(\w[^/:]*)/[^/]+")


@dataclass(frozen=True)
class Source:
    reference: str
    repo_url: str | None = field(default=None, repr=False)
    version: str | None = None
    plain_http: bool = False
    is_insecure: bool = False
    devel: bool = False
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    pass_credentials: bool = False
    ca_cert: str | None = None
    client_cert: str | None = None
    client_key: str | None = None

    @classmethod
    def of(cls, params: Params) -> Source:
        """Read the options of helm, helm_template or helm_pull, which spell some of them differently."""
        insecure = ("insecure_skip_tls_verify", "insecure_registry", "skip_tls_certs_check")
        source = cls(
            reference=params["chart_ref"] or "",
            repo_url=params.get("chart_repo_url") or params.get("repo_url"),
            version=params["chart_version"],
            plain_http=params["plain_http"],
            is_insecure=any(map(params.get, insecure)),
            devel=bool(params.get("chart_devel")),
            username=params.get("repo_username") or None,
            # Without the line break of a file that it was read from, as helm_repository stores it.
            password=(params.get("repo_password") or "").rstrip("\r\n") or None,
            pass_credentials=bool(params.get("pass_credentials")),
            ca_cert=params.get("chart_ca_cert") or None,
            client_cert=params.get("chart_ssl_cert_file") or None,
            client_key=params.get("chart_ssl_key_file") or None,
        )
        if bool(source.username) != bool(source.password):
            raise CoreException("repo_username and repo_password must both be given, and neither may be empty")
        return source

    @property
    def is_local(self) -> bool:
        """A bare name beside a repository's URL is that repository's chart, even if a directory has the name too."""
        if self.reference.startswith(("/", ".")):
            return True
        return os.path.exists(self.reference) and ("/" in self.reference or not self.repo_url)

    @property
    def repository(self) -> str | None:
        """The name under which helm must know the chart's repository."""
        found = _IN_REPOSITORY.fullmatch(self.reference)
        return found[1] if found and not self.repo_url and not self.is_local else None

    @property
    def name_in_repository(self) -> str:
        return self.reference if self.repo_url else self.reference.partition("/")[2]

    @property
    def has_password(self) -> bool:
        return bool(self.password or url_password(self.repo_url) or url_password(self.reference))

    def is_published(self, version: str) -> bool:
        """Whether it comes from a repository or registry, where a version stands for one content."""
        if _URL.match(self.reference):
            return self.reference.partition("?")[0].endswith(f"-{version}.tgz")
        return not self.is_local

    @property
    def is_at_url(self) -> bool:
        return bool(self.repo_url or _URL.match(self.reference))

    @property
    def location_flags(self) -> list[str]:
        return [*joined("--version", self.version), *joined("--repo", self.repo_url)]

    @property
    def download_flags(self) -> list[str]:
        return [
            *switch("--insecure-skip-tls-verify", self.is_insecure),
            *switch("--plain-http", self.plain_http),
            *switch("--devel", self.devel),
        ]

    def in_private(self, module: Module, helm: Helm) -> tuple[Helm, Source]:
        """Return a helm that has the credentials in files of its own, and the source under which it finds the chart."""
        anonymous = replace(self, repo_url=None, username=None, password=None)
        if self.repo_url and self.repo_url.startswith("oci://"):
            anonymous = replace(anonymous, reference=f"{self.repo_url.rstrip('/')}/{self.reference}")
        if anonymous.reference.startswith("oci://"):
            if self.username and self.password:
                helm = repositories.with_registry_login(module, helm, anonymous.reference, self.username, self.password)
            return helm, anonymous

        entry = self.repository_entry(module, helm)
        if not self.repo_url and _URL.match(self.reference):
            helm = repositories.with_listed_chart(module, helm, entry, {"1.0.0": self.reference})
            return helm, replace(anonymous, reference=repositories.LISTED_CHART, version=None)
        helm = repositories.with_repositories(module, helm, [{**entry, "name": repositories.PRIVATE_REPOSITORY}])
        repositories.fetch_indexes(helm)
        return helm, replace(anonymous, reference=f"{repositories.PRIVATE_REPOSITORY}/{self.name_in_repository}")

    def repository_entry(self, module: Module, helm: Helm) -> Object:
        """Describe the repository and the task's credentials as helm's list does. One that helm knows has a name."""
        entry: Object | None = {"url": self.repo_url or self.reference}
        if not self.is_at_url:
            entry = self._planned_entry(module) or repositories.stored_entries(helm).get(self.repository or "")
        if entry is None:
            message = f"chart_ref {self.reference} is not a path, and helm has no repository {self.repository}."
            if module.check_mode:
                message += " If an earlier helm_repository task adds it, set check_mode: false on that task."
            raise CoreException(message)
        settings = {
            "username": self.username,
            "password": self.password,
            "caFile": self.ca_cert and os.path.abspath(self.ca_cert),
            "certFile": self.client_cert and os.path.abspath(self.client_cert),
            "keyFile": self.client_key and os.path.abspath(self.client_key),
            "pass_credentials_all": self.pass_credentials or None,
            "insecure_skip_tls_verify": self.is_insecure or None,
        }
        return {**entry, **without_none(settings)}

    def _planned_entry(self, module: Module) -> Object | None:
        return repositories.planned_entry(self.repository) if module.check_mode and self.repository else None

    def for_helm(self, module: Module, helm: Helm) -> Source:
        """Return a source that any helm command can be given, which may mean downloading the chart first."""
        if self.is_local:
            return replace(self, repo_url=None)
        return Source(self.download(module, helm)) if self._needs_private_files(module) else self

    def _needs_private_files(self, module: Module) -> bool:
        # Some versions of helm prefer a path that exists to the repository that the task names.
        is_shadowed = os.path.exists(self.reference)
        is_in_registry = (self.repo_url or "").startswith("oci://")
        return bool(self.has_password or self.ca_cert or is_shadowed or is_in_registry or self._planned_entry(module))

    def download(self, module: Module, helm: Helm) -> str:
        helm, source = self.in_private(module, helm) if self._needs_private_files(module) else (helm, self)
        return source.pull(module, helm)

    def pull(self, module: Module, helm: Helm) -> str:
        """Return the path of the chart's archive, which is deleted when the task ends."""
        directory = tempfile.mkdtemp(dir=module.tmpdir)
        flags = [*self.location_flags, *joined("--ca-file", self.ca_cert), *self.download_flags]
        helm.run("pull", *operands_last([*flags, f"--destination={directory}"], self.reference))
        return os.path.join(directory, os.listdir(directory)[0])
