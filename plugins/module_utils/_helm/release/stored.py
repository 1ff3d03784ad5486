"""A release as helm stored it, or as a dry run would store it."""

from __future__ import annotations

import base64
import dataclasses
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from ..._runtime.data import Object, same
from ..._runtime.errors import CoreException
from ..cli.binary import Call, Helm, without_secrets
from ..cli.command import MaskedArgument, joined, operands_first

# By default, `helm list` and `helm history` stop after 256 rows.
NO_LIMIT = f"--max={2**31 - 1}"

# The fields of Chart.yaml, and their names in helm's Go types.
_METADATA_FIELDS = {
    "apiVersion": "APIVersion",
    "name": "Name",
    "version": "Version",
    "appVersion": "AppVersion",
    "kubeVersion": "KubeVersion",
    "type": "Type",
    "description": "Description",
    "home": "Home",
    "icon": "Icon",
    "sources": "Sources",
    "keywords": "Keywords",
    "annotations": "Annotations",
    "deprecated": "Deprecated",
    "condition": "Condition",
    "tags": "Tags",
}
_MAINTAINER_FIELDS = {"name": "Name", "email": "Email", "url": "URL"}
_DEPENDENCY_FIELDS = {
    "name": "Name",
    "version": "Version",
    "repository": "Repository",
    "condition": "Condition",
    "tags": "Tags",
    "alias": "Alias",
    "import-values": "ImportValues",
}


def _struct_template(fields: dict[str, str]) -> str:
    members = "".join(f',"{name.encode().hex()}":{{{{template "v" .{go_name}}}}}' for name, go_name in fields.items())
    return '{"-":0' + members + "}"


# Only `helm get all --template` gives the whole release, chart included, and it has no toJson. So this template prints
# JSON itself. Text is hexadecimal, which needs no escaping. Every mapping and list starts with a dummy entry, so that
# each real entry can follow a comma.
_RELEASE_TEMPLATE = """
{{define "v"}}{{$t := printf "%T" .}}
{{if eq $t "map[string]interface {}" "map[string]string"}}
{"-":0{{range $k, $v := .}},"{{printf "%x" $k}}":{{template "v" $v}}{{end}}}
{{else if eq $t "[]interface {}" "[]string"}}[0{{range .}},{{template "v" .}}{{end}}]
{{else if eq $t "string"}}"{{printf "%x" .}}"
{{else if eq $t "<nil>"}}null
{{else}}{{.}}{{end}}{{end}}
{{define "files"}}[0{{range .}},[0,"{{printf "%x" .Name}}","{{printf "%x" .Data}}"]{{end}}]{{end}}
{{with .Release}}{
"name":{{template "v" .Name}},
"namespace":{{template "v" .Namespace}},
"revision":{{.Version}},
"status":{{template "v" (print .Info.Status)}},
"updated":{{template "v" (print .Info.LastDeployed)}},
"description":{{template "v" .Info.Description}},
"notes":{{template "v" .Info.Notes}},
"labels":{{template "v" .Labels}},
"metadata":{{with .Chart.Metadata}}METADATA{{end}},
"maintainers":[0{{range .Chart.Metadata.Maintainers}}{{with .}},MAINTAINER{{end}}{{end}}],
"dependencies":[0{{range .Chart.Metadata.Dependencies}}{{with .}},DEPENDENCY{{end}}{{end}}],
"values":{{template "v" .Config}},
"defaults":{{template "v" .Chart.Values}},
"schema":"{{printf "%x" .Chart.Schema}}",
"manifest":{{template "v" .Manifest}},
"hooks":[0{{range .Hooks}},[0,{{template "v" .Path}},{{template "v" .Manifest}}]{{end}}],
"tests":[0{{range $hook := .Hooks}}{{range .Events}}{{if eq (print .) "test"}}
,[0,{{template "v" (print $hook.Kind " " $hook.Name)}},{{template "v" (print $hook.LastRun.Phase)}}]
{{end}}{{end}}{{end}}],
"templates":{{template "files" .Chart.Templates}},
"files":{{template "files" .Chart.Files}}
}{{end}}
"""
_NO_SUCH_RELEASE = ("release: not found", "Release name is invalid")


@dataclass(frozen=True)
class Content:
    """What a revision deploys. A dry run tells this much."""

    # Chart.yaml, as `chart_metadata` returns it.
    metadata: Object
    values: Object
    defaults: Object
    manifest: str
    hooks: str
    # The chart's templates, schema and other files, by path. Helm stores nothing of its subcharts.
    files: dict[str, str]

    @property
    def rendered(self) -> str:
        return f"{self.manifest}\n{self.hooks}"

    def has_content_of(self, other: Content) -> bool:
        return all(same(getattr(self, field.name), getattr(other, field.name)) for field in dataclasses.fields(Content))


@dataclass(frozen=True)
class Release(Content):
    name: str
    namespace: str
    revision: int
    status: str
    updated: str
    description: str
    notes: str
    labels: dict[str, str]
    # The phase in which each test's last run on this revision ended. It is empty if there was none.
    tests: dict[str, str]

    @property
    def live_manifest(self) -> str:
        """An uninstalled release keeps its manifest, but has no objects."""
        return "" if self.status == "uninstalled" else self.manifest

    @property
    def rolled_back_to(self) -> int | None:
        found = re.fullmatch(r"Rollback to (\d+)", self.description)
        return int(found[1]) if found else None

    @property
    def summary(self) -> Object:
        """Its row in `helm list`, and its values."""
        return {
            "name": self.name,
            "namespace": self.namespace,
            "revision": str(self.revision),
            "updated": self.updated,
            "status": self.status,
            "chart": f"{self.metadata.get('name', '')}-{self.metadata.get('version', '')}",
            "app_version": self.metadata.get("appVersion", ""),
            "release_values": self.values,
        }


def read_release(helm: Helm, name: str, revision: int | None = None) -> Release | None:
    """Return that revision or else the newest, in whatever state."""
    template = (
        _RELEASE_TEMPLATE.replace("\n", "")
        .replace("METADATA", _struct_template(_METADATA_FIELDS))
        .replace("MAINTAINER", _struct_template(_MAINTAINER_FIELDS))
        .replace("DEPENDENCY", _struct_template(_DEPENDENCY_FIELDS))
    )
    call = _get_all(helm, name, revision, template)
    if call.rc and "can't evaluate field Labels" in call.stderr:
        # The first releases of Helm 3 have no such field.
        call = _get_all(helm, name, revision, template.replace('{{template "v" .Labels}}', "null"))
    if call.rc and any(sign in call.stderr for sign in _NO_SUCH_RELEASE):
        return None
    stored = {key: _from_hexadecimal(value) for key, value in helm.parsed(call).items()}
    metadata = {**stored["metadata"], "maintainers": stored["maintainers"], "dependencies": stored["dependencies"]}
    return Release(
        name=stored["name"],
        namespace=stored["namespace"],
        revision=stored["revision"],
        status=stored["status"],
        updated=stored["updated"],
        description=stored["description"],
        notes=stored["notes"],
        labels=stored["labels"] or {},
        metadata=chart_metadata(metadata),
        values=stored["values"],
        defaults=stored["defaults"],
        manifest=stored["manifest"],
        hooks=_as_manifest(stored["hooks"]),
        tests=dict(stored["tests"]),
        files=_with_schema(dict(stored["templates"] + stored["files"]), stored["schema"]),
    )


def _get_all(helm: Helm, name: str, revision: int | None, template: str) -> Call:
    flag = MaskedArgument(f"--template={template}", "--template=...")
    return helm.attempt("get", "all", *operands_first([flag, *joined("--revision", revision)], name))


def has_changed(helm: Helm, name: str, before: Release | None) -> bool:
    """Whether a command that failed has left the release with another revision or state."""
    try:
        after = read_release(helm, name)
    except CoreException:
        return True  # The cluster went away while helm was writing to it.
    if before and after:
        return (before.revision, before.status) != (after.revision, after.status)
    return bool(before or after)


def read_history(helm: Helm, name: str) -> list[Object]:
    """Return the rows of `helm history`, the oldest first."""
    call = helm.attempt("history", *operands_first(["--output=json", NO_LIMIT], name))
    rows: list[Object] = helm.parsed(call)
    # The description of a failed revision is helm's error.
    return [{**row, "description": without_secrets(row.get("description", ""))} for row in rows]


@dataclass(frozen=True)
class History:
    rows: list[Object]

    @property
    def last_deployed(self) -> int | None:
        return max((row["revision"] for row in self.rows if row["status"] == "deployed"), default=None)

    @property
    def is_unfinished_install(self) -> bool:
        """Whether it is certain that no revision was deployed since the release was first made or last uninstalled."""
        for row in reversed(self.rows):
            if row["description"] == "Uninstallation complete":
                return True
            if not row["status"].startswith(("failed", "pending")):
                return False
        # Helm drops the oldest rows.
        return int(self.rows[0]["revision"]) == 1

    def last_good_before(self, revision: int) -> int | None:
        # A later deploy can mark a failed revision as superseded. Its description still tells.
        good = [
            row
            for row in self.rows
            if row["status"] in ("deployed", "superseded") and "failed" not in row["description"]
        ]
        return max((row["revision"] for row in good if row["revision"] < revision), default=None)


def uses_server_side_apply(helm: Helm, name: str) -> bool:
    """Whether the newest revision was applied server-side, which Helm 4 then does for the next one too."""
    if not helm.supports("server_side"):
        return False
    call = helm.attempt("get", "metadata", *operands_first(["--output=json"], name))
    return bool(helm.parsed(call).get("applyMethod") == "ssa")


def from_dry_run(printed: Object) -> Content:
    chart = printed["chart"]
    entries = [*(chart.get("templates") or ()), *(chart.get("files") or ())]
    files = {entry["name"]: _from_base64(entry["data"]) for entry in entries}
    return Content(
        metadata=chart_metadata(chart["metadata"]),
        values=printed.get("config") or {},
        defaults=chart.get("values") or {},
        manifest=printed.get("manifest", ""),
        hooks=_as_manifest([[hook["path"], hook["manifest"]] for hook in printed.get("hooks") or ()]),
        files=_with_schema(files, _from_base64(chart.get("schema"))),
    )


def chart_metadata(chart_yaml: Object) -> Object:
    """Return the fields of Chart.yaml that helm knows and that are not empty."""
    metadata = _filled_fields(chart_yaml, _METADATA_FIELDS)
    for name, fields in (("maintainers", _MAINTAINER_FIELDS), ("dependencies", _DEPENDENCY_FIELDS)):
        metadata[name] = [_filled_fields(entry, fields) for entry in chart_yaml.get(name) or () if entry]
    return metadata


def _filled_fields(mapping: Object, names: Iterable[str]) -> Object:
    return {name: mapping[name] for name in names if mapping.get(name)}


def _with_schema(files: dict[str, str], schema: str) -> dict[str, str]:
    return {**files, "values.schema.json": schema} if schema else files


def _from_hexadecimal(value: Any) -> Any:
    if isinstance(value, dict):
        return {_from_hexadecimal(key): _from_hexadecimal(item) for key, item in value.items() if key != "-"}
    if isinstance(value, list):
        return [_from_hexadecimal(item) for item in value[1:]]
    if isinstance(value, str):
        return bytes.fromhex(value).decode(errors="surrogateescape")
    return value


def _from_base64(data: str | None) -> str:
    return base64.b64decode(data or "").decode(errors="surrogateescape")


def _as_manifest(hooks: list[list[str]]) -> str:
    return "".join(f"---\n# Source: {path}\n{manifest}\n" for path, manifest in hooks)
