"""Generates a chart, the task that deploys it, and one edit to them.

Every input prints a line `<input>: old` into the release, and the edit turns one of them into `<input>: new`.
"""

import io
import json
import random
import tarfile
import time
from dataclasses import dataclass

import yaml

from tests.integration.helm.helpers import config_map, hook

NOISE = {
    "random": "randAlphaNum 12",
    "time": 'now | date "15:04:05.000000"',
    "revision": ".Release.Revision",
    "install": ".Release.IsInstall",
    "lookup": 'lookup "v1" "ConfigMap" .Release.Namespace .Release.Name | len',
    "tpl": "tpl .Values.template .",
    "mutation": '(set .Values.auth "token" (.Values.auth.token | default (randAlpha 12))).token',
}
ONLY_ONCE = """{{- if not (lookup "v1" "Secret" .Release.Namespace (print .Release.Name "-once")) }}
{apiVersion: v1, kind: Secret, metadata: {name: {{ .Release.Name }}-once}, stringData: {key: {{ randAlpha 9 }} } }
{{- end }}
"""
SOURCES = ["directory", "directory", "directory", "archive", "archive", "repository", "oci"]
WAYS_OF_GIVING = ["values", "values_files", "set_values"]
WAYS_OF_REUSING = {
    "reset": {},
    "keep": {"reset_values": False},
    "reuse": {"reset_values": False, "reuse_values": True},
    "reset_then_reuse": {"reset_values": False, "reset_then_reuse_values": True},
}
CHART_EDITS = ["template", "defaults", "file", "metadata", "subchart", "subchart_defaults", "library", "hook"]
# Helm stores nothing of these, so only the record or the output can show the edit.
UNSTORED_EDITS = ["subchart", "subchart_defaults", "library", "renderer", "renderer_input", "renderer_removed"]


@dataclass(frozen=True)
class Case:
    name: str
    installer: str
    source: str
    subchart_is_packed: bool
    declares_dependencies: bool
    # A key of NOISE, "once" for a Secret that is rendered only once, or None.
    noise: str
    noise_is_in: str
    # None, "listed" or "unlisted", for whether the task names the file that the post-renderer reads.
    renderer: str
    given_as: str
    nulls: tuple
    reuse: str
    edit: str

    @property
    def is_published(self):
        return self.source in ("repository", "oci")

    def word(self, subject, edited):
        return "new" if edited and subject == self.edit else "old"

    def version(self, edited):
        return "1.0.1" if edited and self.is_published and self.edit in CHART_EDITS else "1.0.0"

    def has_renderer(self, edited):
        return bool(self.renderer) and not (edited and self.edit == "renderer_removed")

    @property
    def edited_object(self):
        return f"{self.name}-sub" if self.edit.startswith("subchart") else self.name

    def shows_edit(self, rendered):
        data = {}
        for document in filter(None, yaml.safe_load_all(rendered)):
            data.update(document.get("data", {}))
        if self.edit == "renderer_removed":
            return "renderer" not in data
        if self.edit in ("null", "null_over_given"):
            return {"null": "memory", "null_over_given": "given"}[self.edit] not in json.loads(data["limits"])
        return data[self.edit] == "new"

    def task_values(self, edited):
        """Return each value under its dotted path."""
        values = {"given": self.word("given", edited), "big": 1000000, "limits.given": "1"}
        values.update(dict.fromkeys(self.nulls))
        if edited and self.edit == "null":
            values["limits.memory"] = None
        if edited and self.edit == "null_over_given":
            values["limits.given"] = None
        return values

    def chart_files(self, edited):
        def literal(subject):
            return json.dumps(self.word(subject, edited))

        metadata = {"version": self.version(edited), "annotations": {"word": self.word("metadata", edited)}}
        if self.declares_dependencies:
            metadata["dependencies"] = [
                {"name": "sub", "version": "1.0.0", "condition": "sub.enabled", "import-values": ["shared"]},
                {"name": "lib", "version": "1.0.0"},
            ]
        main = config_map(
            template=literal("template"),
            defaults=".Values.word",
            file='.Files.Get "word.txt"',
            library='include "lib.word" .',
            given=".Values.given",
            big=".Values.big",
            limits="toJson .Values.limits",
        )
        main += "  metadata: {{ .Chart.Annotations.word }}\n"
        files = {
            **self._base(self.name, "parent", self.word("defaults", edited), **metadata),
            ".helmignore": "*.log\n",
            "word.txt": self.word("file", edited),
            "templates/main.yaml": main,
            "templates/hook.yaml": config_map("-hook", hook("post-install,post-upgrade"), hook=literal("hook")),
            "charts/lib/Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0, type: library}",
            "charts/lib/templates/_lib.tpl": '{{ define "lib.word" }}' + self.word("library", edited) + "{{ end }}",
        }
        subchart = {
            **self._base("sub", "subchart", self.word("subchart_defaults", edited)),
            "templates/main.yaml": config_map(
                "-sub", subchart=literal("subchart"), subchart_defaults=".Values.word", own="toJson .Values.limits"
            ),
        }
        if self.subchart_is_packed:
            files["charts/sub-1.0.0.tgz"] = archive("sub", subchart)
        else:
            files.update({f"charts/sub/{path}": text for path, text in subchart.items()})
        return files

    def _base(self, name, place, word, **metadata):
        limits = {"cpu": "1", "memory": "1", "given": "0", "other": "1"}
        defaults = {"word": word, "enabled": True, "limits": limits, "auth": {"token": ""}}
        defaults["exports"] = {"shared": {"imported": 1}}
        files = {"Chart.yaml": yaml.safe_dump({"apiVersion": "v2", "name": name, "version": "1.0.0", **metadata})}
        if self.noise_is_in == place and self.noise == "once":
            files["templates/noise.yaml"] = ONLY_ONCE
        elif self.noise_is_in == place and self.noise:
            files["templates/noise.yaml"] = config_map("-noise", noise=NOISE[self.noise])
        if self.noise == "tpl":
            defaults["template"] = "{{ uuidv4 }}"
        return {**files, "values.yaml": yaml.safe_dump(defaults)}


def archive(name, files):
    """Pack a chart, with other timestamps each time."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for path, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size, member.mtime = len(data), time.time_ns() % 10**9
            tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def generate(seed, count, helm_line, installers):
    chance = random.Random(f"{helm_line}-{seed}")
    return [_case(chance, f"c{number}", helm_line, installers) for number in range(count)]


def _case(chance, name, helm_line, installers):
    reuse = chance.choice([way for way in WAYS_OF_REUSING if helm_line != "3.9" or way != "reset_then_reuse"])
    renderer = chance.choice([None, None, "listed", "unlisted"])
    installer = chance.choice(installers)
    edits = [*CHART_EDITS, "subchart", "library", "given", "given", "null", "null_over_given"]
    if renderer:
        edits += ["renderer", "renderer_input", "renderer_removed"] * 3
    if reuse == "reuse":
        # Helm would go on with the old defaults, so these alter nothing.
        edits = [edit for edit in edits if not edit.endswith("defaults")]
    nulls = chance.choice([(), ("limits.cpu",), ("limits.cpu", "sub.limits.cpu"), ("unknown",)])
    if installer == "helm twice" and reuse in ("reuse", "reset_then_reuse"):
        # Helm's second run drops the nulls. Only one for the chart's own default, under reuse_values, still holds.
        nulls = ("limits.cpu",) if reuse == "reuse" else ()
    return Case(
        name=name,
        installer=installer,
        source=chance.choice(SOURCES),
        subchart_is_packed=chance.random() < 0.5,
        declares_dependencies=chance.random() < 0.5,
        noise=chance.choice([None, None, None, None, "once", *NOISE]),
        noise_is_in=chance.choice(["parent", "subchart"]),
        renderer=renderer,
        given_as=chance.choice(WAYS_OF_GIVING),
        nulls=nulls,
        reuse=reuse,
        edit=chance.choice(edits),
    )
