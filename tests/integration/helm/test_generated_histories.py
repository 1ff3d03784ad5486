"""After each task of a generated history, the cluster has what the task describes, or the task has failed.

A second, identical task makes no revision, and check mode predicts both.
"""

import hashlib
import itertools
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import yaml

from ansible_collections.kubernetes.core.plugins.module_utils._cluster.auth.connection import Connection
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.api import Api
from ansible_collections.kubernetes.core.plugins.module_utils._cluster.client.ref import CONFIG_MAPS, SECRETS, Ref
from devel import others
from tests.integration.helm.direct import entered, run_module
from tests.integration.helm.generated import OWN_INPUTS, SUBCHART_INPUTS, WAYS_OF_REUSING, archive, generate
from tests.integration.helm.helpers import every_helm, mainly_helm_4, write_post_renderer
from tests.support.playbook import task
from tests.support.seeds import seeds

US = "this collection"
# The commit that wrote labels in format v1.
RELEASED_COMMIT = "bcfd047"
REUSE_FLAGS = {
    "reset": ["--reset-values"],
    "keep": [],
    "reuse": ["--reuse-values"],
    "reset_then_reuse": ["--reset-then-reuse-values"],
}


@mainly_helm_4
def test_a_sample(violations, major):
    assert violations(generate("sample", 2, major, [US, "helm"])) == []


@seeds(10)
@every_helm
def test_many(violations, major, seed):
    installers = [US, US, US, "a failed install", "helm", "helm", "reference", "released"]
    found = violations(generate(seed, 10, major, installers))
    assert not found, "\n\n".join(found)


@pytest.fixture
def violations(playbook, helm, major, ns, tmp_path, environment, empty_repository):
    def found_in(histories):
        # Helm needs less CPU without its garbage collector.
        with entered(tmp_path, {**environment, "GOGC": "off"}), ThreadPoolExecutor(3) as pool:
            api = Api.open(Connection.of({}), lambda: str(tmp_path), print)
            worlds = [World(each, helm, major, api, ns, tmp_path, empty_repository) for each in histories]
            for installer, collections in {"reference": others.reference, "released": released_collection}.items():
                tasks = [
                    task("helm", **world.older_options()) for world in worlds if world.history.installer == installer
                ]
                if tasks:
                    playbook(*tasks, env={"ANSIBLE_COLLECTIONS_PATH": collections()})
            return list(filter(None, pool.map(World.first_violation, worlds)))

    def released_collection():
        return others.at_commit(RELEASED_COMMIT, tmp_path / "released")

    return found_in


class World:
    """One history's chart and task as they are now, and what is known of its release."""

    def __init__(self, history, helm, major, api, namespace, directory, repository):
        self.history, self.helm, self.major, self.api, self.namespace = history, helm, major, api, namespace
        self.home = directory / "histories" / history.name
        self.served, self.url = repository.directory / history.name, f"{repository.url}/{history.name}"
        self.plugin = directory / "home/.local/share/helm/plugins" / history.name
        self.fresh_words = (f"word{number}" for number in itertools.count(1))
        self.versions = (f"1.0.{number}" for number in itertools.count(1))
        self.log = []
        # Published archives keep their bytes.
        self.archives = {}
        # The local copy and the published chart start out equal, and keep one version.
        chart = dict.fromkeys([*OWN_INPUTS, *SUBCHART_INPUTS], "word0")
        self.state = {
            **dict.fromkeys(["given", "sensitive", "renderer", "renderer_input"], "word0"),
            "local": chart,
            "published": chart,
            "version": "1.0.0",
            "source": history.source,
            "nulls": history.nulls,
            "has_renderer": bool(history.renderer),
        }
        # Whether the deployed revision has a record of its inputs.
        self.is_recorded = False
        self.write()

    def first_violation(self):
        try:
            self.install()
            for event, subject in self.history.events:
                self.log.append(f"{event} of {subject}")
                getattr(self, event.replace(" ", "_"))(subject)
        except AssertionError as error:
            return f"{self.history}\n{self.log}\n{error}"
        return None

    def install(self):
        installer = self.history.installer
        if installer == "a failed install":
            self.fail("template", atomic=False)
        if installer == "helm":
            self.run_helm()
        self.is_recorded = installer == "released" and self.major != "3.9"
        needs_no_record = not (self.history.subchart or self.history.renderer)
        if installer in (US, "a failed install"):
            self.converge(must_change=True)
        else:
            self.converge(must_change=False if self.is_recorded or needs_no_record else None)
        if self.history.has_hook:
            assert self.api.get(Ref(CONFIG_MAPS, self.namespace, f"{self.history.name}-hook")), "no install hook ran"

    def edit(self, subject):
        self.change(subject)
        self.converge()

    def move(self, subject):
        self.change(subject)
        self.converge()
        self.state["source"] = "directory" if self.state["source"] == "repository" else "repository"
        self.write()
        self.converge()

    def failure(self, subject):
        self.fail(subject, atomic=False)
        self.converge(must_change=True)

    def atomic_failure(self, subject):
        before = dict(self.state)
        self.fail(subject, atomic=True)
        mended, self.state = self.state, before
        self.write()
        self.converge(must_change=False if self.is_recorded else None)
        self.state = mended
        self.write()
        self.converge()

    def rollback(self, subject):
        was_recorded, revision = self.is_recorded, self.revision()
        self.edit(subject)
        if self.revision() > revision:
            arguments = {"name": self.history.name, "namespace": self.namespace, "to_revision": revision}
            if run_module("helm_rollback", arguments)["changed"]:
                self.is_recorded = was_recorded
            self.converge()

    def by_hand(self, subject):
        """Someone deploys an edit with helm. Under reuse_values a null would stay, so that is not among them."""
        before = dict(self.state)
        self.change("given" if subject.startswith("null") else subject)
        self.run_helm()
        self.is_recorded, self.state = False, before
        self.write()
        self.converge()

    def fail(self, subject, atomic):
        self.change(subject)
        mended = dict(self.state)
        self.change("broken")
        options = {**self.options(), "atomic": atomic, "timeout": "60s"}
        for _attempt in range(2):
            result = run_module("helm", options)
            assert result.get("failed"), f"a chart that the server refuses was not deployed: {result}"
            if self.is_refusal(result):
                options["upgrade"] = "always"
            else:
                assert "99999" in result["msg"], result["msg"]
        self.state = mended
        self.write()

    def converge(self, must_change=None):
        revision = self.revision()
        checked = run_module("helm", self.options(), check_mode=True)
        assert self.revision() == revision, "check mode made a revision"
        result = run_module("helm", self.options())
        self.log.append(result.get("reason") or result.get("msg") or "ok")
        assert outcome_of(checked) == outcome_of(result), f"check mode said: {checked}"
        if result.get("failed"):
            assert self.is_refusal(result), "the task failed"
            assert self.revision() == revision, "a refusal made a revision"
            result = run_module("helm", {**self.options(), "upgrade": "always"})
            assert not result.get("failed"), result["msg"]
        else:
            assert must_change in (None, result["changed"]), f"changed should be {must_change}"
        assert result["changed"] == (self.revision() > revision) == ("reason" in result), "changed is untrue"
        assert self.deployed() == self.described()
        assert self.state["sensitive"] != result["status"]["release_values"]["auth"]["password"]
        if result["changed"]:
            self.is_recorded, revision = True, self.revision()
            for check_mode in (True, False):
                again = run_module("helm", self.options(), check_mode)
                assert self.revision() == revision, f"an identical task upgraded: {again.get('reason')}"
                assert outcome_of(again) == "ok" or self.is_refusal(again), f"an identical task gave {again}"
                assert not again.get("warnings"), again["warnings"]

    def is_refusal(self, result):
        """Whether the task refused to guess, in one of the cases in which it may."""
        is_unknown = not self.is_recorded or (self.history.renderer == "unlisted" and self.state["has_renderer"])
        is_risky = self.history.noise == "once" or (self.history.noise == "lookup" and self.major == "3.9")
        return is_unknown and is_risky and "'upgrade: always'" in result.get("msg", "")

    def change(self, subject):
        state = self.state
        if subject == "renderer_removed":
            state["has_renderer"] = not state["has_renderer"]
        elif subject.startswith("null"):
            state["nulls"] = (*state["nulls"], "limits.memory" if subject == "null" else "limits.given")
        elif subject in state:
            state[subject] = next(self.fresh_words)
        elif state["source"] == "repository":
            state.update(published={**state["published"], subject: next(self.fresh_words)}, version=next(self.versions))
        else:
            state["local"] = {**state["local"], subject: next(self.fresh_words)}
        self.write()

    def described(self):
        state = self.state
        chart = state["published" if state["source"] == "repository" else "local"]
        words = {name: chart[name] for name in [*OWN_INPUTS, *(SUBCHART_INPUTS if self.history.subchart else ())]}
        words.update(given=state["given"], sensitive=state["sensitive"], renderer="UNRENDERED", renderer_input="UNREAD")
        if state["has_renderer"]:
            words.update(renderer=state["renderer"], renderer_input=state["renderer_input"])
        limits = [name for name in ("cpu", "given", "memory", "other") if f"limits.{name}" not in state["nulls"]]
        return {**words, "limits": limits}

    def deployed(self):
        data = {}
        for suffix in ("", "-sub") if self.history.subchart else ("",):
            data.update(self.api.read(Ref(CONFIG_MAPS, self.namespace, self.history.name + suffix))["data"])
        limits = sorted(name for name, value in json.loads(data.pop("limits")).items() if value is not None)
        return {**{name.removesuffix("_word"): text.split()[0] for name, text in data.items()}, "limits": limits}

    def revision(self):
        stored = self.api.items(Ref(SECRETS, self.namespace, label_selector=f"owner=helm,name={self.history.name}"))
        return max((int(each["metadata"]["labels"]["version"]) for each in stored), default=0)

    def values(self):
        """Return each value under its dotted path."""
        return {"given": self.state["given"], "limits.given": "one", **dict.fromkeys(self.state["nulls"])}

    def write(self):
        """Every file gets another timestamp."""
        state, name = self.state, self.history.name
        local = self.history.chart_files(state["local"], state["version"])
        published = self.archives.setdefault(
            repr([state["published"], state["version"]]),
            archive(name, self.history.chart_files(state["published"], state["version"])),
        )
        entry = {
            "apiVersion": "v2",
            "name": name,
            "version": state["version"],
            "urls": [f"{name}-{state['version']}.tgz"],
            "digest": hashlib.sha256(published).hexdigest(),
        }
        shutil.rmtree(self.home, ignore_errors=True)
        files = {
            **{self.home / "chart" / path: content for path, content in local.items()},
            self.home / "chart/build.log": archive("differs each time", {"a": ""}),
            self.home / "chart.tgz": archive(name, local),
            self.home / "values.yaml": yaml.safe_dump(nested(self.values())),
            self.home / "input.txt": state["renderer_input"],
            self.served / entry["urls"][0]: published,
            self.served / "index.yaml": json.dumps({"apiVersion": "v1", "entries": {name: [entry]}}),
        }
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        script = f'sed "s/UNRENDERED/{state["renderer"]}/; s/UNREAD/$(cat {self.home}/input.txt)/"'
        write_post_renderer(self.plugin if self.major == "4" else self.home / "renderer", script)

    def options(self):
        state, history = self.state, self.history
        source = {
            "directory": {"chart_ref": self.home / "chart"},
            "archive": {"chart_ref": self.home / "chart.tgz"},
            "repository": {"chart_ref": history.name, "chart_repo_url": self.url, "chart_version": state["version"]},
        }[state["source"]]
        given = {
            "values": nested(self.values()),
            "values_files": [self.home / "values.yaml"],
            "set_values": [{"value": f"{path}={value or 'null'}"} for path, value in self.values().items()],
        }[history.given_as]
        options = {"name": history.name, "namespace": self.namespace, history.given_as: given}
        options["sensitive_values"] = {"auth": {"password": state["sensitive"]}}
        if state["has_renderer"]:
            options["post_renderer"] = history.name if self.major == "4" else self.home / "renderer/run"
            if history.renderer == "listed":
                options["post_renderer_inputs"] = [self.home / "input.txt"]
        return {**options, **source, **WAYS_OF_REUSING[history.reuse]}

    def older_options(self):
        options = self.options()
        options["values"] = {**options.get("values", {}), **options.pop("sensitive_values")}
        if self.history.installer == "reference":
            options.pop("post_renderer_inputs", None)
        return options

    def run_helm(self):
        options = self.options()
        flags = {"chart_repo_url": "--repo", "chart_version": "--version", "post_renderer": "--post-renderer"}
        words = [f"{flag}={options[option]}" for option, flag in flags.items() if option in options]
        words += [f"--values={self.home}/values.yaml", f"--set=auth.password={self.state['sensitive']}"]
        words += [f"--namespace={self.namespace}", *REUSE_FLAGS[self.history.reuse]]
        self.helm("upgrade", "--install", self.history.name, options["chart_ref"], *words)


def outcome_of(result):
    if result.get("failed"):
        return "failed"
    return "changed" if result["changed"] else "ok"


def nested(values):
    tree = {}
    for path, value in values.items():
        *parents, key = path.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[key] = value
    return tree
