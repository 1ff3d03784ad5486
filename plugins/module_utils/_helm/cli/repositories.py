"""Helm's list of chart repositories, and the private files that stand in for it.

`helm upgrade` and `helm pull` take a password only as an argument. They also read it from helm's list of repositories
and from its registry logins, so a download gets private files in place of those.
"""

from __future__ import annotations

import base64
import os
import re
import tempfile
from dataclasses import astuple, dataclass
from pathlib import Path
from urllib.parse import urlsplit

from ..._objects.input.yaml_io import dump, load_file
from ..._runtime.data import Object, dig
from ..._runtime.errors import CoreException
from ..._runtime.files import locked, replace_content, write_private
from ..._runtime.module import Module
from ..._runtime.store import RunStore
from ..chart.values import encode
from .binary import Call, Helm
from .command import mask_urls

PRIVATE_REPOSITORY = "task"
LISTED_CHART = f"{PRIVATE_REPOSITORY}/chart"

_NOT_UPDATED = re.compile(r'Unable to get an update from the "([^"]*)" chart repository.*\n.*')
# The action gives this variable the same value for as long as nothing but Helm deploys has run.
SERIES = "_KUBERNETES_CORE_HELM_SERIES"


@dataclass(frozen=True)
class Memory:
    """What the Helm tasks of a run have learned about repositories."""

    store: RunStore
    # Any other task may publish a chart, so an answer from an earlier series has to be checked again.
    series: str

    @classmethod
    def of(cls, module: Module) -> Memory:
        """Away from the controller, only the releases of one task share their answers."""
        store = RunStore.from_environment() or RunStore(module.tmpdir)
        return cls(store, os.environ.get(SERIES) or module.tmpdir)


def stored_entries(helm: Helm) -> dict[str, Object]:
    path = helm.settings["HELM_REPOSITORY_CONFIG"]
    stored = next(iter(load_file(path)), None) if os.path.isfile(path) else None
    return {str(entry.get("name")): entry for entry in dig(stored, "repositories") or ()}


def store_entry(module: Module, helm: Helm, entry: Object) -> Call:
    """Do what `helm repo add` does, where that would need a password among its arguments."""
    listed = write_private(module.tmpdir, _as_file([entry]), ".yaml")
    call = fetch_indexes(helm.with_environment(HELM_REPOSITORY_CONFIG=listed))
    path = helm.settings["HELM_REPOSITORY_CONFIG"]
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with locked(path):
            replace_content(path, _as_file(list({**stored_entries(helm), entry["name"]: entry}.values())))
    except OSError as error:
        raise CoreException(f"Could not write {path}: {error.strerror}") from error
    return call


def plan_entry(entry: Object) -> None:
    """Tell the later tasks of a run in check mode about a repository that would have been added."""
    if store := RunStore.from_environment():
        store.put(["helm repository", entry["name"]], entry)


def planned_entry(name: str) -> Object | None:
    store = RunStore.from_environment()
    return store.get(["helm repository", name]) if store else None


def update_cache(module: Module, helm: Helm, needed: str | None) -> None:
    """Run `helm repo update`. Only the repository that the task needs must answer."""
    call = _update_once(Memory.of(module), helm)
    failures = {found[1]: mask_urls(" ".join(found[0].split())) for found in _NOT_UPDATED.finditer(call.stdout)}
    if needed in failures:
        raise CoreException(failures[needed], **call.fields)
    for failure in failures.values():
        module.warn(failure)
    # The chart may need no repository, and in check mode an earlier task has not added its own.
    if not failures and "no repositories found" not in call.stderr:
        helm.checked(call)


def _update_once(memory: Memory, helm: Helm) -> Call:
    places = sorted(item for item in os.environ.items() if item[0].startswith(("HELM_", "XDG_", "HOME")))
    key = ["helm repo update", memory.series, helm.path, places]
    with memory.store.locked(key):
        if known := memory.store.get(key):
            return Call(*known)
        call = helm.attempt("repo", "update")
        memory.store.put(key, astuple(call))
        return call


def fetch_indexes(helm: Helm) -> Call:
    call = helm.attempt("repo", "update")
    # Helm 3 reports a failure only in its output.
    if failure := _NOT_UPDATED.search(call.stdout):
        cause = mask_urls(failure[0].splitlines()[-1].strip())
        raise CoreException(f"Could not read the index of the chart repository: {cause}")
    return helm.checked(call)


def with_repositories(module: Module, helm: Helm, entries: list[Object]) -> Helm:
    """Return a helm that knows these repositories alone, and has an empty cache."""
    directory = tempfile.mkdtemp(dir=module.tmpdir)
    listed = write_private(directory, _as_file(entries), ".yaml")
    return helm.with_environment(HELM_REPOSITORY_CONFIG=listed, HELM_REPOSITORY_CACHE=directory)


def with_listed_chart(module: Module, helm: Helm, entry: Object, urls: dict[str, str]) -> Helm:
    """Return a helm that finds LISTED_CHART at these URLs, by version, with the entry's credentials and no index."""
    helm = with_repositories(module, helm, [{**entry, "name": PRIVATE_REPOSITORY}])
    listed = [{"apiVersion": "v2", "name": "chart", "version": version, "urls": [url]} for version, url in urls.items()]
    index = encode({"apiVersion": "v1", "entries": {"chart": listed}})
    Path(helm.environment["HELM_REPOSITORY_CACHE"], f"{PRIVATE_REPOSITORY}-index.yaml").write_bytes(index)
    return helm


def with_registry_login(module: Module, helm: Helm, reference: str, username: str, password: str) -> Helm:
    host = urlsplit(reference).netloc
    # Docker Hub's logins are kept under the address of its first API.
    key = "https://index.docker.io/v1/" if host in ("docker.io", "registry-1.docker.io") else host
    login = base64.b64encode(f"{username}:{password}".encode()).decode()
    logins = write_private(module.tmpdir, encode({"auths": {key: {"auth": login}}}))
    return helm.with_environment(HELM_REGISTRY_CONFIG=logins)


def _as_file(entries: list[Object]) -> bytes:
    return dump({"apiVersion": "v1", "repositories": entries}).encode()
