"""A release as helm stored it, or as a dry run would store it."""

from __future__ import annotations

import base64
import decimal
import json
from dataclasses import dataclass
from typing import Any

from .._data import Object
from .._module import COLLECTION, Module, Options
from .binary import Helm
from .command import Disguised, operands_first

RELEASE_OPTIONS: Options = {
    "release_name": {"type": "str", "required": True, "aliases": ["name"]},
    "release_namespace": {"type": "str", "required": True, "aliases": ["namespace"]},
}

# Only `helm get all --template` gives the whole record, chart included, and it has no toJson. So this template prints
# JSON in which text is hexadecimal, and every mapping and list opens with a filler that saves counting commas.
_RECORD_TEMPLATE = """
{{define "v"}}{{$t := printf "%T" .}}
{{if eq $t "map[string]interface {}"}}{"-":0{{range $k, $v := .}},"{{printf "%x" $k}}":{{template "v" $v}}{{end}}}
{{else if eq $t "[]interface {}"}}[0{{range .}},{{template "v" .}}{{end}}]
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
"notes":{{template "v" .Info.Notes}},
"chart_name":{{template "v" .Chart.Metadata.Name}},
"chart_version":{{template "v" .Chart.Metadata.Version}},
"app_version":{{template "v" .Chart.Metadata.AppVersion}},
"values":{{template "v" .Config}},
"defaults":{{template "v" .Chart.Values}},
"manifest":{{template "v" .Manifest}},
"hooks":[0{{range .Hooks}},[0,{{template "v" .Path}},{{template "v" .Manifest}}]{{end}}],
"templates":{{template "files" .Chart.Templates}},
"files":{{template "files" .Chart.Files}}
}{{end}}
""".replace("\n", "")
_NO_SUCH_RELEASE = ("release: not found", "Release name is invalid")


@dataclass(frozen=True)
class Release:
    name: str
    namespace: str
    revision: int
    status: str
    updated: str
    notes: str
    chart_name: str
    chart_version: str
    app_version: str
    values: Object
    defaults: Object
    manifest: str
    hooks: str
    sources: dict[str, str]

    @property
    def chart(self) -> tuple[str, str, str]:
        return self.chart_name, self.chart_version, self.app_version

    @property
    def rendered(self) -> str:
        return f"{self.manifest}\n{self.hooks}"


def read_release(helm: Helm, name: str) -> Release | None:
    """Return the newest revision, in whatever state."""
    template = Disguised(f"--template={_RECORD_TEMPLATE}", "--template=...")
    call = helm.attempt("get", "all", *operands_first([template], name))
    if call.rc and any(sign in call.stderr for sign in _NO_SUCH_RELEASE):
        return None
    record = {key: _from_hexadecimal(value) for key, value in helm.parsed(call, parse_json).items()}
    sources = dict(record.pop("templates") + record.pop("files"))
    return Release(**{**record, "hooks": _as_manifest(record["hooks"])}, sources=sources)


def from_dry_run(record: Object) -> Release:
    chart = record["chart"]
    files = [*(chart.get("templates") or ()), *(chart.get("files") or ())]
    return Release(
        name=record["name"],
        namespace=record.get("namespace", ""),
        revision=record["version"],
        status=record["info"]["status"],
        updated="",
        notes=record["info"].get("notes", ""),
        chart_name=chart["metadata"]["name"],
        chart_version=chart["metadata"]["version"],
        app_version=chart["metadata"].get("appVersion", ""),
        values=record.get("config") or {},
        defaults=chart.get("values") or {},
        manifest=record.get("manifest", ""),
        hooks=_as_manifest([[hook["path"], hook["manifest"]] for hook in record.get("hooks") or ()]),
        sources={file["name"]: _text(base64.b64decode(file["data"] or "")) for file in files},
    )


def status_of(module: Module, release: Release) -> Object:
    """Return the `status` of a task's result: the release's row in `helm list`, and its values."""
    module.deprecate(
        "The 'status.values' return value is deprecated and will be removed in version 8.0.0. "
        "Use 'status.release_values' instead.",
        version="8.0.0",
        collection_name=COLLECTION,
    )
    return {
        "name": release.name,
        "namespace": release.namespace,
        "revision": str(release.revision),
        "updated": release.updated,
        "status": release.status,
        "chart": f"{release.chart_name}-{release.chart_version}",
        "app_version": release.app_version,
        "release_values": release.values,
        "values": release.values,
    }


def parse_json(text: str) -> Any:
    return json.loads(text, parse_int=_number, parse_float=_number)


def _number(text: str) -> int | float:
    """Read a number as helm reads it back from its storage, as a float, and as helm would then print it."""
    number = float(text)
    return int(decimal.Decimal(repr(number))) if number.is_integer() and abs(number) < 1e21 else number


def _from_hexadecimal(value: Any) -> Any:
    if isinstance(value, dict):
        return {_from_hexadecimal(key): _from_hexadecimal(item) for key, item in value.items() if key != "-"}
    if isinstance(value, list):
        return [_from_hexadecimal(item) for item in value[1:]]
    return _text(bytes.fromhex(value)) if isinstance(value, str) else value


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _as_manifest(hooks: list[list[str]]) -> str:
    return "".join(f"---\n# Source: {path}\n{manifest}\n" for path, manifest in hooks)
