"""On generated charts, an identical task makes no revision, an edit makes one, and check mode predicts both."""

import json
import shutil
import subprocess

import pytest
import yaml

from devel import others, programs
from devel.workspace import CHECKOUT
from tests.integration.helm.generated import CHART_EDITS, UNSTORED_EDITS, WAYS_OF_REUSING, archive, generate
from tests.integration.helm.helpers import HelmProgram, write_post_renderer
from tests.support.playbook import CHECK, task, warnings_of

HELM_LINES = ["3.9", "3", "4"]
# The last commit whose releases carry no record.
EARLIER_COMMIT = "9d3c548"
REUSE_FLAGS = {
    "reset": ["--reset-values"],
    "keep": [],
    "reuse": ["--reuse-values"],
    "reset_then_reuse": ["--reset-then-reuse-values"],
}


@pytest.mark.parametrize("major", HELM_LINES)
def test_a_sample(batch, major):
    assert batch.violations(generate("sample", 4, major, ["this collection", "helm"])) == []


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4), ids="seed{}".format)
@pytest.mark.parametrize("major", HELM_LINES, ids=["helm3.9", "helm3.19", "helm4.2"])
def test_many(batch, major, seed):
    installers = [*["this collection"] * 4, "helm", "helm twice", "reference", "earlier commit"]
    if major == "4":
        installers.append("helm 3")
    assert batch.violations(generate(seed, 13, major, installers)) == []


@pytest.fixture
def batch(play, helm, major, ns, tmp_path, empty_repository, open_registry):
    return Batch(play, helm, major, ns, tmp_path, empty_repository, open_registry)


class Batch:
    """Takes many cases through each step together, since starting a playbook costs more than a task."""

    def __init__(self, play, helm, major, namespace, directory, repository, registry):
        self.play, self.helm, self.major, self.namespace = play, helm, major, namespace
        self.directory, self.repository, self.registry = directory, repository, registry
        # It has a home of its own, as it cannot load the plugins of Helm 4.
        self.helm_3 = HelmProgram(programs.helm("3") / "helm", {**helm.environment, "HOME": str(directory / "helm-3")})

    def violations(self, cases):
        self.publish(cases)
        self.write(cases, edited=False)
        self.install(cases)
        # Written again, every file has another timestamp.
        self.write(cases, edited=False)
        identical = self.run(cases, edited=False, check=CHECK, first={})
        found = [(claim, case) for case in cases for claim in self.broken_by_rerun(case, identical[case.name])]
        revisions = {case.name: self.revisions(case) for case in cases}
        found += [
            ("an identical task made a revision", case)
            for case in cases
            if revisions[case.name] != (2 if case.installer == "helm twice" else 1)
        ]
        self.write(cases, edited=True)
        edited = self.run(cases, edited=True, check=CHECK, first={}, second={})
        for case in cases:
            found += [(claim, case) for claim in self.broken_by_edit(case, edited[case.name], revisions[case.name])]
        return found

    def broken_by_rerun(self, case, results):
        if any(result["changed"] for result in results.values()):
            yield "an identical task was changed"
        if warnings_of(results["first"]) and not (self.output_varies(case) and self.has_unknown_input(case)):
            yield f"a needless warning: {warnings_of(results['first'])}"

    def broken_by_edit(self, case, results, revisions_before):
        if results["check"]["changed"] != results["first"]["changed"]:
            yield "check mode did not predict the run"
        made = self.revisions(case) - revisions_before
        if made != sum(results[name]["changed"] for name in ("first", "second")):
            yield "changed does not match the history"
        is_last_row = self.output_varies(case) and self.has_unknown_input(case) and self.edit_is_unstored(case)
        if made == 0 and is_last_row and f", {case.edited_object}, ConfigMap" in warnings_of(results["first"]):
            return
        if made == 0 and case.edit == "renderer_removed" and case.noise and not self.has_record(case):
            # Nothing shows that a published chart had a post-renderer: the limit that docs/helm.md states.
            if not case.is_published:
                yield "a removed post-renderer was missed without a warning"
            return
        if made != 1:
            yield f"the edit made {made} revisions"
        part = "hooks" if case.edit == "hook" else "manifest"
        if not case.shows_edit(self.helm("get", part, case.name, "--namespace", self.namespace)):
            yield "the edit was not deployed"

    def output_varies(self, case):
        """Helm 4 prints a null that it meets a second time under --reuse-values, and no later dry run does."""
        prints_null = self.major == "4" and case.installer == "helm twice" and case.reuse == "reuse" and case.nulls
        return case.noise or prints_null

    def has_record(self, case):
        return case.installer == "this collection" and self.major != "3.9"

    def has_unknown_input(self, case):
        if self.has_record(case):
            return case.renderer == "unlisted"
        return bool(case.renderer) or not case.is_published

    def edit_is_unstored(self, case):
        if self.has_record(case):
            return case.edit == "renderer_input"
        if case.is_published and case.edit in CHART_EDITS:
            return False
        return case.edit in UNSTORED_EDITS or (case.edit == "defaults" and self.major == "3.9")

    def revisions(self, case):
        return len(json.loads(self.helm("history", case.name, "--namespace", self.namespace, "--output=json")))

    def run(self, cases, edited, **steps):
        tasks = [task("helm", **self.options(case, edited)) | keywords for case in cases for keywords in steps.values()]
        results = iter(self.play(*tasks))
        return {case.name: {name: next(results) for name in steps} for case in cases}

    def publish(self, cases):
        for case in (case for case in cases if case.is_published):
            # Without a new version, the chart is the same before and after the edit.
            for version, edited in {case.version(edited): edited for edited in (True, False)}.items():
                path = self.repository.directory / f"{case.name}-{version}.tgz"
                path.write_bytes(archive(case.name, case.chart_files(edited)))
                if case.source == "oci":
                    self.helm_3("push", path, f"oci://{self.registry.host}/charts", "--plain-http")
        self.helm_3("repo", "index", self.repository.directory)

    def write(self, cases, edited):
        for case in cases:
            home = self.directory / "cases" / case.name
            is_new = not home.exists()
            shutil.rmtree(home, ignore_errors=True)
            files = {f"chart/{path}": content for path, content in case.chart_files(edited).items()}
            files["chart/build.log"] = archive("differs each time", {"a": ""})
            files["chart.tgz"] = archive(case.name, case.chart_files(edited))
            files["values.yaml"] = yaml.safe_dump(nested(case.task_values(edited)))
            files["input.txt"] = case.word("renderer_input", edited)
            for path, content in files.items():
                (home / path).parent.mkdir(parents=True, exist_ok=True)
                (home / path).write_bytes(content.encode() if isinstance(content, str) else content)
            added = f"renderer: {case.word('renderer', edited)}\\n  renderer_input: $(cat {home}/input.txt)"
            write_post_renderer(home / case.name, f'sed "s/^  template:/  {added}\\n&/"')
            if case.renderer and is_new and self.major == "4":
                self.helm("plugin", "install", home / case.name)

    def options(self, case, edited, major=None):
        major = major or self.major
        home = self.directory / "cases" / case.name
        values = case.task_values(edited)
        version = case.version(edited)
        source = {
            "directory": {"chart_ref": home / "chart"},
            "archive": {"chart_ref": home / "chart.tgz"},
            "repository": {"chart_ref": case.name, "chart_repo_url": self.repository.url, "chart_version": version},
            "oci": {
                "chart_ref": f"oci://{self.registry.host}/charts/{case.name}",
                "chart_version": version,
                "plain_http": major != "3.9",
            },
        }[case.source]
        given = {
            "values": nested(values),
            "values_files": [home / "values.yaml"],
            "set_values": [{"value": assignment} for assignment in assignments(values)],
        }[case.given_as]
        options = {"name": case.name, "namespace": self.namespace, case.given_as: given}
        if case.has_renderer(edited):
            options["post_renderer"] = case.name if major == "4" else home / case.name / "run"
            if case.renderer == "listed":
                options["post_renderer_inputs"] = [home / "input.txt"]
        return {**options, **source, **WAYS_OF_REUSING[case.reuse]}

    def install(self, cases):
        collections = {"this collection": None, "reference": others.reference, "earlier commit": self.earlier_commit}
        for installer, collections_path in collections.items():
            tasks = [self.options(case, edited=False) for case in cases if case.installer == installer]
            if tasks and collections_path:
                for options in tasks:
                    options.pop("post_renderer_inputs", None)
                environment = {"ANSIBLE_COLLECTIONS_PATH": collections_path()}
                self.play(*(task("helm", **options) for options in tasks), env=environment)
            elif tasks:
                self.play(*(task("helm", **options) for options in tasks))
        for case in cases:
            if case.installer == "helm 3":
                self.helm_3(*self.helm_command(case, "3"))
            for _ in range({"helm": 1, "helm twice": 2}.get(case.installer, 0)):
                self.helm(*self.helm_command(case, self.major))

    def helm_command(self, case, major):
        options = self.options(case, False, major)
        words = ["upgrade", "--install", case.name, options["chart_ref"], "--namespace", self.namespace]
        flags = {"chart_repo_url": "--repo", "chart_version": "--version", "post_renderer": "--post-renderer"}
        words += [f"{flag}={options[option]}" for option, flag in flags.items() if option in options]
        if options.get("plain_http"):
            words.append("--plain-http")
        if case.given_as == "set_values":
            words += [f"--set={assignment}" for assignment in assignments(case.task_values(False))]
        else:
            words += ["--values", self.directory / "cases" / case.name / "values.yaml"]
        return [*words, *REUSE_FLAGS[case.reuse]]

    def earlier_commit(self):
        collection = self.directory / "earlier/ansible_collections/kubernetes/core"
        collection.mkdir(parents=True)
        git_archive = ["git", "-C", CHECKOUT, "archive", EARLIER_COMMIT, "plugins", "meta", "galaxy.yml"]
        subprocess.run(["tar", "-xC", collection], input=subprocess.check_output(git_archive), check=True)
        return self.directory / "earlier"


def nested(values):
    tree = {}
    for path, value in values.items():
        *parents, key = path.split(".")
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[key] = value
    return tree


def assignments(values):
    return [f"{path}={'null' if value is None else value}" for path, value in values.items()]
