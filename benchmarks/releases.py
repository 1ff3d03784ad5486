"""The workload of a cluster's Helm releases, from a generated repository of the size of a public one."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import io
import tarfile
import threading
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import yaml

from devel import programs

from .bench import Bench, Contestant, Row
from .workloads import Object, task

# Objects, and kB of templates, of values and of the manifest. These are the figures of alertmanager, grafana,
# ingress-nginx, cert-manager and kube-prometheus-stack.
_SHAPES = [(5, 28, 14, 4), (12, 138, 62, 9), (18, 109, 54, 21), (44, 1106, 66, 43), (127, 1636, 314, 659)]
_INDEX_BYTES = 4 * 10**6
_VERSION = "1.0.0"


def _lines(seed: str, size: int, form: str) -> str:
    """Return about `size` bytes of lines that differ, and so compress no better than real ones."""
    words = (hashlib.sha256(f"{seed}{n}".encode()).hexdigest()[:12] for n in range(size // len(form.format("x" * 12))))
    return "".join(form.format(word) for word in words)


def _chart(name: str, objects: int, templates: int, values: int, manifest: int) -> bytes:
    files = {
        "Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: {_VERSION}\n",
        "values.yaml": "text: a\n" + _lines(name, values * 1000, "# The chart's setting {0}.\nv{0}: {{}}\n"),
    }
    for number in range(objects):
        shown = _lines(f"a{number}", manifest * 1000 // objects, "  k{0}: the value of the setting {0}\n")
        unused = _lines(f"b{number}", (templates - manifest) * 1000 // objects, "  k{0}: the value of an option {0}\n")
        files[f"templates/{number}.yaml"] = (
            f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{{{ .Release.Name }}}}-{number}\n"
            f"data:\n  text: {{{{ .Values.text | quote }}}}\n{shown}"
            f"{{{{- if .Values.extra }}}}\n{unused}{{{{- end }}}}\n"
        )
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for path, text in files.items():
            entry = tarfile.TarInfo(f"{name}/{path}")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text.encode()))
    return packed.getvalue()


def _index_entry(name: str, version: str, archive: bytes) -> Object:
    return {
        "apiVersion": "v2",
        "name": name,
        "version": version,
        "description": f"A chart for {name}, which is one of the many in this repository",
        "keywords": ["monitoring", "database", name],
        "maintainers": [{"name": f"team-{number}", "email": f"team-{number}@example.com"} for number in range(3)],
        "created": "2025-01-02T03:04:05Z",
        "digest": hashlib.sha256(archive).hexdigest(),
        "urls": [f"{name}-{version}.tgz"],
    }


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextlib.contextmanager
def _repository(directory: Path) -> Iterator[str]:
    directory.mkdir()
    entries = {}
    for number in range(15):
        name = f"chart-{number}"
        archive = _chart(name, *_SHAPES[number % len(_SHAPES)])
        (directory / f"{name}-{_VERSION}.tgz").write_bytes(archive)
        current = _index_entry(name, _VERSION, archive)
        older = _INDEX_BYTES // 15 // len(yaml.safe_dump({"entries": {name: [current]}}))
        entries[name] = [current, *(_index_entry(name, f"0.{n}.0", bytes(n)) for n in range(older, 0, -1))]
    (directory / "index.yaml").write_text(yaml.dump({"apiVersion": "v1", "entries": entries}, Dumper=yaml.CSafeDumper))
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_QuietHandler, directory=str(directory))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def _helmfile(bench: Bench, url: str, items: list[Object]) -> Contestant:
    listed = [
        {"name": item["name"], "namespace": "releases", "chart": f"charts/{item['chart_ref']}", "version": _VERSION}
        for item in items
    ]
    description = {"repositories": [{"name": "charts", "url": url}], "releases": listed}
    (bench.directory / "helmfile.yaml").write_text(yaml.safe_dump(description))
    helmfile = programs.from_conda_forge("helmfile") / "helmfile"
    objects = sum(shape[0] for shape in _SHAPES) * len(items) // len(_SHAPES)
    script = f"{helmfile} template >rendered.yaml; test $(grep -c '^kind: ConfigMap' rendered.yaml) = {objects}"
    return bench.shell(script, HELMFILE_UPGRADE_NOTICE_DISABLED="true")


def releases(bench: Bench) -> Iterator[Row]:
    bench.kubectl("create", "namespace", "releases")
    with _repository(bench.directory / "repository") as url:
        defaults = {"chart_repo_url": url, "chart_version": _VERSION, "namespace": "releases"}

        def together(items: list[Object]) -> Contestant:
            wrong = f"result.releases | selectattr('status.status', 'eq', 'deployed') | list | length != {len(items)}"
            return bench.ours([task("helm_releases", wrong, defaults=defaults, releases=items)])

        items: list[Object] = [{"name": f"r{number}", "chart_ref": f"chart-{number}"} for number in range(15)]
        bench.measure(together(items))
        one = task("helm", name="{{ item.name }}", chart_ref="{{ item.chart_ref }}", **defaults)
        loop = bench.ours([{**one, "loop": items}])
        looped, reference, at_once, helmfile = bench.race(
            loop, bench.on_reference(loop), together(items), _helmfile(bench, url, items)
        )
        yield Row("A loop of 15 `helm` tasks, releases unchanged", looped, reference)
        yield Row("`helm_releases`, the same 15", at_once, reference, helmfile, "`helmfile template`")
        small: list[Object] = [{"name": f"s{number}", "chart_ref": "chart-0"} for number in range(150)]
        bench.measure(together(small))
        many, few = bench.race(together(small), together(small[:15]))
        yield Row("`helm_releases`, 150 small releases", many, None, few, "15 of them")
