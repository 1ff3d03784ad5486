"""Generates a chart, the task that deploys it, and what then happens to them.

Every input prints a word into the release. An edit gives one input a word that it has never had.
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
    "time": 'now | date "2006-01-02 15:04"',
    "seconds": "now | unixEpoch",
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
# The server refuses the port when it is applied; a dry run does not notice.
BROKEN = "{apiVersion: v1, kind: Service, metadata: {name: {{ .Release.Name }} }, spec: {ports: [{port: 99999}]}}"
WAYS_OF_REUSING = {
    "reset": {},
    "keep": {"reset_values": False},
    "reuse": {"reset_values": False, "reuse_values": True},
    "reset_then_reuse": {"reset_values": False, "reset_then_reuse_values": True},
}
OWN_INPUTS = ["template", "defaults", "file", "metadata"]
SUBCHART_INPUTS = ["subchart", "subchart_defaults", "library"]
EVENTS = ["edit", "edit", "atomic failure", "failure", "rollback", "by hand", "move"]


@dataclass(frozen=True)
class History:
    name: str
    # This collection, helm, the reference, a released version, or "a failed install" that this collection retries.
    installer: str
    source: str
    # None, "directory" or "packed".
    subchart: str
    declares_dependencies: bool
    has_hook: bool
    # A key of NOISE, "once" for a Secret that is rendered only once, or None.
    noise: str
    noise_is_in: str
    # None, "listed" or "unlisted", for whether the task names the file that the post-renderer reads.
    renderer: str
    given_as: str
    reuse: str
    nulls: tuple
    # Each with the input that it concerns.
    events: tuple

    def chart_files(self, words, version):
        """`words` has the word of each input of the chart, and "broken" if the server is to refuse it."""
        metadata = {"version": version, "annotations": {"word": words["metadata"]}}
        if self.subchart and self.declares_dependencies:
            metadata["dependencies"] = [
                {"name": "sub", "version": "1.0.0", "condition": "sub.enabled", "import-values": ["shared"]},
                {"name": "lib", "version": "1.0.0"},
            ]
        main = config_map(
            template=self._printed(words["template"], "parent"),
            defaults=".Values.word",
            file='.Files.Get "word.txt"',
            metadata_word=".Chart.Annotations.word",
            given=".Values.given",
            sensitive=".Values.auth.password",
            limits="toJson .Values.limits",
            renderer='"UNRENDERED"',
            renderer_input='"UNREAD"',
            **({"library": 'include "lib.word" .'} if self.subchart else {}),
        )
        files = {
            **self._base(self.name, "parent", words["defaults"], **metadata),
            ".helmignore": "*.log\n",
            "word.txt": words["file"],
            "templates/main.yaml": main,
        }
        if self.has_hook:
            files["templates/hook.yaml"] = config_map("-hook", hook("post-install"), a="1")
        broken = {"templates/broken.yaml": BROKEN} if "broken" in words else {}
        if not self.subchart:
            return {**files, **broken}
        files["charts/lib/Chart.yaml"] = "{apiVersion: v2, name: lib, version: 1.0.0, type: library}"
        files["charts/lib/templates/_lib.tpl"] = '{{ define "lib.word" }}' + words["library"] + "{{ end }}"
        printed = {"subchart": self._printed(words["subchart"], "subchart"), "subchart_defaults": ".Values.word"}
        subchart = self._base("sub", "subchart", words["subchart_defaults"])
        subchart.update({"templates/main.yaml": config_map("-sub", **printed), **broken})
        if self.subchart == "packed":
            return {**files, "charts/sub-1.0.0.tgz": archive("sub", subchart)}
        return {**files, **{f"charts/sub/{path}": text for path, text in subchart.items()}}

    def _printed(self, word, place):
        """The noise stands on the same line as the word."""
        if self.noise_is_in == place and self.noise in NOISE:
            return f'print "{word} " ({NOISE[self.noise]})'
        return json.dumps(word)

    def _base(self, name, place, word, **metadata):
        limits = {"cpu": "1", "memory": "1", "given": "0", "other": "1"}
        defaults = {"word": word, "enabled": True, "limits": limits, "auth": {"token": ""}}
        defaults.update(exports={"shared": {"imported": 1}}, template="{{ uuidv4 }}")
        files = {"Chart.yaml": yaml.safe_dump({"apiVersion": "v2", "name": name, "version": "1.0.0", **metadata})}
        if self.noise_is_in == place and self.noise == "once":
            files["templates/noise.yaml"] = ONLY_ONCE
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
    return [_history(chance, f"c{number}", helm_line, installers) for number in range(count)]


def _history(chance, name, helm_line, installers):
    reuse = chance.choice(
        [way for way in ["reset", *WAYS_OF_REUSING] if helm_line != "3.9" or way != "reset_then_reuse"]
    )
    renderer = chance.choice([None, None, "listed", "unlisted", "unlisted"])
    subchart = chance.choice([None, "directory", "packed"])
    inputs = [*OWN_INPUTS, *(SUBCHART_INPUTS * 3 if subchart else ()), "given", "sensitive", "null", "null_over_given"]
    if renderer:
        inputs += ["renderer", "renderer_input", "renderer_input", "renderer_removed"] * 2
    if reuse == "reuse":
        # Helm would go on with the old defaults, so these alter nothing.
        inputs = [each for each in inputs if not each.endswith("defaults")]
    return History(
        name=name,
        installer=chance.choice(installers),
        source=chance.choice(["directory", "directory", "archive", "repository"]),
        subchart=subchart,
        declares_dependencies=chance.random() < 0.5,
        has_hook=chance.random() < 0.3,
        noise=chance.choice([None, "once", "revision", "lookup", *NOISE]),
        noise_is_in=chance.choice(["parent", "subchart"]) if subchart else "parent",
        renderer=renderer,
        given_as=chance.choice(["values", "values", "values_files", "set_values"]),
        reuse=reuse,
        nulls=chance.choice([(), (), ("limits.cpu",), ("limits.cpu", "sub.limits.cpu"), ("unknown",)]),
        events=tuple((chance.choice(EVENTS), chance.choice(inputs)) for _ in range(2)),
    )
